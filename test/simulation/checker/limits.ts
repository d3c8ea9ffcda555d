import { before } from './history.ts';
import { below, covers, lineage } from './model.ts';

/** Promise 2: nothing widens on the way down, and no limit is overspent. */

export function checkDelegation({ model, history, expect }, { reply, body, firstArrived }) {
  const child = model.nodes.get(reply.id);
  const { parent } = child;
  for (const scope of child.scopes)
    expect(covers(parent.scopes, scope), 2, `${child.id} gained the scope ${scope}`);
  for (const [name, most] of Object.entries(child.limits))
    expect(most <= parent.limits[name], 2, `${child.id} has a looser limit on ${name} than its parent`);
  const earliestEnd = history.clockBetween(firstArrived).least + (body.ttlSeconds ?? -Infinity) * 1000;
  expect(earliestEnd <= model.latestExpiry(parent), 2, `${child.id} outlives its parent`);
  expect(parent.children.length <= parent.limits.children, 2, `${parent.id} has too many children`);
  expect(lineage(parent).length <= parent.limits.depth, 2, `${child.id} lies too deep`);
  for (const above of lineage(parent))
    expect(below(above).length <= above.limits.descendants, 2, `${above.id} has too many descendants`);
}

export function checkScope({ model, expect }, exchange) {
  const { name, body } = exchange;
  const node = model.nodeOf(exchange);
  expect(covers(node.scopes, body.scope), 2, `${name} let ${node.id} use ${body.scope}`);
  const skipsGate = name === 'check' && model.gatesOn(body.scope).length > 0;
  expect(!skipsGate, 7, `a check let ${node.id} past the gate on ${body.scope}`);
}

export function checkDeclaration(context, exchange) {
  const { model, expect } = context;
  const { id, gated, requestId } = model.effects.get(exchange.reply.id);
  checkScope(context, exchange);
  expect(!gated || requestId, 7, `${id} is gated, and nobody was asked`);
}

/** `spends` says which effects surely hold their cost at one moment. */
export function checkBudget({ expect }, node, spends) {
  const effects = [node, ...below(node)].flatMap((each) => each.effects).filter(spends);
  const spent = effects.reduce((sum, { cost }) => sum + cost, 0);
  expect(spent <= node.limits.work, 2, `${node.id} has spent ${spent} of ${node.limits.work} work units`);
}

/** `runs` says which nodes surely run at one moment. One with a running descendant waits, and holds no slot. */
export function checkConcurrency({ expect }, node, runs) {
  const slots = (top) =>
    Math.max(
      runs(top) ? 1 : 0,
      top.children.reduce((sum, child) => sum + slots(child), 0),
    );
  expect(
    slots(node) <= node.limits.concurrency,
    2,
    `more than ${node.limits.concurrency} run below ${node.id}`,
  );
}

/** Counts the runs that began before this one and can have neither returned nor lapsed since. */
export function checkSlots(context, { reply, arrived }) {
  const { model, history } = context;
  const { node } = model.holders.get(reply.token).run;
  const isLive = (run) => {
    const { least, most } = history.clockBetween(history.about(run.key)[0].arrived);
    return before(run.known, arrived) && model.returnsOf(run).length === 0 && most - least < node.leaseMs;
  };
  for (const above of lineage(node))
    checkConcurrency(context, above, (each) => each === node || each.runs.some(isLive));
}
