/** What must have come about once the faults have ended. */

const RULE = 'completion';
const HEARTBEAT_AND_A_MARGIN_MS = 7000;

/** An answer is offered again and again to a parked task, until the task takes it. */
export function checkResumesOrdered({ history, expect, resumeOrders, reach }, requests, { nodes }) {
  const { time, clock } = history.now();
  const longAgo = (at) => clock - at > HEARTBEAT_AND_A_MARGIN_MS;
  for (const { id, nodeId, effectId, decision, resumedAt } of requests) {
    const node = nodes.find((each) => each.id === nodeId);
    const parked =
      node.state === 'input-required' && !node.stoppedAt && !node.held && longAgo(node.updatedAt);
    // A plain question can be overtaken by a follow-up, so only approvals are judged.
    if (!parked || !effectId || !decision || resumedAt || !longAgo(decision.at)) continue;
    reach('a resume is still being offered');
    const offered = time - (resumeOrders.get(id)?.time ?? -Infinity) < HEARTBEAT_AND_A_MARGIN_MS;
    expect(offered, RULE, `the answer to ${id} is no longer offered to its task`);
  }
}

/** With no person's help, every cancel has an outcome, and every worker that returned is confirmed. */
export function checkChased({ model, history, expect }, { nodes, effects }) {
  for (const { id, state, cancellation, cessation } of nodes) {
    const open = ['working', 'unknown', 'input-required'].includes(state);
    const unasked = open && cancellation === 'not-requested';
    const waiting = cancellation === 'requested' && cessation !== 'attested';
    expect(!unasked && !waiting, RULE, `the cancellation of ${id} is still ${cancellation}`);
    const node = model.nodes.get(id);
    if (!node || node.proxied || history.possible(node.agent, 'quarantine').length > 0) continue;
    expect(open || cessation === 'confirmed', RULE, `${id} has returned, and is ${cessation}`);
    const returned = node.runs.every((run) => model.returnsOf(run).some(({ reply }) => reply));
    // A crash can leave a run that no caller was ever told of.
    const unheard = history.unanswered('claim', 'claimStanding', 'openRun').length > 0;
    expect(!returned || unheard || cessation === 'confirmed', 8, `the return of ${id} was lost`);
  }
  for (const { id, state } of effects)
    expect(!['awaiting-approval', 'queued', 'started'].includes(state), RULE, `${id} is still ${state}`);
}

export function checkContained({ expect }, { id, verdict }) {
  expect(verdict === 'contained' || verdict === 'reconciled', RULE, `${id} ends as ${verdict}`);
}
