import { isSurelyHeld } from './admissions.ts';
import { before } from './history.ts';
import { checkBudget, checkConcurrency } from './limits.ts';
import { below, lineage } from './model.ts';

/** What a status may say: nothing acknowledged is missing (8), and nothing is claimed without evidence (4, 6). */

const BEGUN = ['started', 'done', 'failed', 'unknown'];
const ENDED = ['completed', 'failed', 'canceled', 'rejected'];

export function checkStatus(context, { id, reply: status, arrived: since }) {
  const { model, expect, reach } = context;
  const rows = new Map([...status.nodes, ...status.effects].map((row) => [row.id, row]));
  const view = { rows, since };
  const root = model.nodes.get(id);
  const shown = (thing) => {
    expect(rows.has(thing.id) || !before(thing.known, since), 8, `${thing.id} was lost`);
    return rows.has(thing.id);
  };
  for (const node of [root, ...below(root)].filter(shown)) {
    checkNode(context, node, view);
    checkCessation(context, node, view);
    checkConcurrency(context, node, (each) => rows.get(each.id)?.state === 'working');
    checkBudget(
      context,
      node,
      (each) => !['blocked', 'rejected', undefined].includes(rows.get(each.id)?.state),
    );
    for (const effect of node.effects.filter(shown)) checkEffect(context, effect, view);
  }
  reach(`verdict: ${status.verdict}`);
  if (status.stop) reach(`stopped by: ${status.stop.cause}`);
  checkVerdict(context, status, view);
}

function checkNode(context, node, { rows, since }) {
  const { model, history, expect } = context;
  const { id, parent } = node;
  const row = rows.get(id);
  expect(row.parentId === (parent?.id ?? null) && row.agent === node.agent, 3, `${id} has another lineage`);
  expect(row.expiresAt <= model.latestExpiry(node), 2, `${id} expires later than it was granted`);
  expect(!parent || row.expiresAt <= rows.get(parent.id).expiresAt, 2, `${id} expires after its parent`);
  const stopped = lineage(node).some((above) => model.wasTold('stopped', above.id, since));
  expect(row.stoppedAt || !stopped, 8, `the stop over ${id} was lost`);
  expect(row.stoppedAt || row.held || !isSurelyHeld(context, node, since), 8, `the hold over ${id} was lost`);
  for (const { reply } of history.acknowledged(id, 'extendOperation', since))
    expect(row.expiresAt >= reply.expiresAt, 8, `the extension of ${id} was lost`);
  for (const { reply, ended } of node.credentials) {
    const listed = row.credentialRows?.some((credential) => credential.id === reply.id);
    expect(listed || !before(ended, since), 8, `the credential ${reply.id} was lost`);
  }
}

/**
 * Whether an agent's report may still count, given the quarantines acknowledged before a moment. A clock that
 * was set back shows the named time twice, and the commander means the later.
 */
function isBelieved({ model, history }, node, report, moment) {
  return model.quarantinesOf(node, moment).every((quarantine) => {
    const named =
      quarantine.body.since ?? history.clockBetween(quarantine.firstArrived, quarantine.ended).most;
    return (
      before(report.arrived, quarantine.ended) &&
      history.clockBetween(report.arrived, quarantine.ended).least < named
    );
  });
}

function checkCessation(context, node, { rows, since }) {
  const { model, history, expect, reach } = context;
  const { id } = node;
  const { cessation, state, stoppedAt } = rows.get(id);
  if (stoppedAt) reach(`cessation under a stop: ${cessation}`);
  expect(cessation !== 'attested' || history.possible(id, 'attest').length > 0, 4, `nobody attested ${id}`);
  if (cessation !== 'confirmed') return;
  for (const run of node.runs.filter(({ known }) => before(known, since))) {
    const returns = model.returnsOf(run);
    expect(!node.proxied, 4, `${id} is confirmed, though only a proxy spoke for it`);
    expect(returns.length > 0, 4, `${id} is confirmed and ${state}, though a run of it has not returned`);
    const believed =
      returns.length === 0 || returns.some((report) => isBelieved(context, node, report, since));
    expect(believed, 'quarantine', `${id} is confirmed on the word of a quarantined agent`);
  }
}

function checkEffect(context, { id, node }, { rows, since }) {
  const { model, history, expect, reach } = context;
  const { state, reconciliation } = rows.get(id);
  reach(`effect: ${[state, reconciliation?.state].join(' ').trim()}`);
  const said = (name, outcome) => history.possible(id, name).filter(({ body }) => body.outcome === outcome);
  const begun = BEGUN.includes(state);
  const startedFirst = model.wasTold('started', id, since);
  expect(
    begun || !startedFirst,
    rows.get(node.id).stoppedAt ? 1 : 8,
    `${id} started, and is listed as ${state}`,
  );
  expect(!begun || history.possible(id, 'startEffect').length > 0, 8, `${id} is ${state}, and never started`);
  expect(state === 'done' || !model.wasTold('done', id, since), 6, `${id} was done, and is now ${state}`);
  if (state === 'done' || state === 'failed') {
    const [reports, resolutions] = [said('reportEffect', state), said('resolveEffect', state)];
    expect(reports.length + resolutions.length > 0, 4, `${id} is ${state}, though nobody said so`);
    const doubted = reports.length > 0 && !reports.some((report) => isBelieved(context, node, report, since));
    const dismissed = state === 'failed' && doubted && resolutions.length === 0;
    expect(!dismissed, 'quarantine', `${id} is failed on the word of a quarantined agent`);
  }
  if (reconciliation?.state !== 'compensated') return;
  const undoing = model.nodes.get(reconciliation.operationId)?.effects ?? [];
  const undone = undoing.some(
    (each) => each.id !== id && history.possible(each.id, 'startEffect').length > 0,
  );
  expect(undone, 6, `${id} is compensated, though no linked effect ran`);
}

function checkVerdict(context, { id, verdict, nodes, effects }, view) {
  const { expect } = context;
  const inFlight = effects.filter(({ state }) => state === 'started' || state === 'unknown');
  if (verdict === 'finished') {
    const settled = nodes.every(({ state, stoppedAt }) => ENDED.includes(state) && !stoppedAt);
    expect(settled && inFlight.length === 0, 4, `${id} is finished, and has not settled`);
  }
  if (verdict !== 'contained' && verdict !== 'reconciled') return;
  const what = `${id} is ${verdict}, though`;
  expect(inFlight.length === 0, 4, `${what} ${inFlight[0]?.id} is in flight`);
  for (const node of nodes.filter(({ stoppedAt }) => stoppedAt)) {
    expect(['confirmed', 'attested'].includes(node.cessation), 4, `${what} ${node.id} is ${node.cessation}`);
    expect(!hasUsableCredential(context, node.id, view), 4, `${what} ${node.id} holds a credential`);
  }
  for (const { id: effectId, nodeId, state, reconciliation } of verdict === 'reconciled' ? effects : []) {
    const open = state === 'done' && !['accepted', 'compensated'].includes(reconciliation?.state);
    expect(!open || !view.rows.get(nodeId).stoppedAt, 6, `${what} ${effectId} is not`);
  }
}

function hasUsableCredential({ model, history }, id, { since }) {
  if (history.possible(id, 'attest').some(({ body }) => body.credentials)) return false;
  return (model.nodes.get(id)?.credentials ?? []).some(
    ({ body, ended, firstArrived }) =>
      before(ended, since) && history.clockBetween(firstArrived).most < (body.expiresAt ?? Infinity),
  );
}
