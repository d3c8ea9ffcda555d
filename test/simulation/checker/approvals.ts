import { isDeepStrictEqual } from 'node:util';
import { checkOnce } from './entitlement.ts';
import { checkBudget } from './limits.ts';
import { lineage } from './model.ts';

/** Promise 7: a decision applies to exactly what was shown, once, and nothing gated runs without one. */

/** The decisions that may have been taken on a request. */
function decisionsOn({ model, history }, id) {
  return history.possible(id, 'decide').filter(({ body }) => body.digest === model.requests.get(id)?.digest);
}

export function checkDecision(context, exchange) {
  const { model, history, expect } = context;
  const { id, body, firstArrived } = exchange;
  const shown = model.requests.get(id);
  expect(body.digest === shown.digest, 7, `${id} was decided with the digest of another request`);
  expect(
    history.clockBetween(firstArrived).least < shown.deadline,
    7,
    `${id} was decided after its deadline`,
  );
  checkOnce(context, exchange, id, 7);
}

export function checkStart(context, exchange) {
  const { model, history, expect, reach } = context;
  const { id, body, firstArrived } = exchange;
  const effect = model.effects.get(id);
  checkOnce(context, exchange, id, 7);
  expect(isDeepStrictEqual(body.args, effect.args), 7, `${id} started with other arguments`);
  expect(!model.wasTold('blocked', id), 1, `${id} started, and was listed as blocked`);
  for (const above of lineage(effect.node))
    checkBudget(context, above, (each) => model.wasTold('started', each.id));
  if (!effect.gated) return;
  reach('an approved effect starts');
  const approved = decisionsOn(context, effect.requestId).some(
    (decision) => decision.body.answer === 'approve',
  );
  expect(approved && !model.wasTold('rejected', id), 7, `${id} started with no approval`);
  expect(history.clockBetween(firstArrived).least < effect.dueBy, 7, `${id} started after its deadline`);
}

export function checkResume(context, exchange) {
  const { body, reply } = exchange;
  if (!body.resume) return;
  context.reach(`a task resumes: ${reply.request.decision?.answer ?? 'no answer'}`);
  checkOnce(context, exchange, body.resume, 7);
  checkRequest(context, reply.request, exchange.arrived);
}

export function checkRequests(context, { reply, arrived }) {
  for (const row of reply) checkRequest(context, row, arrived);
}

function checkRequest(context, { id, digest, effectId, proposal, decision }, since) {
  const { model, history, expect } = context;
  const effect = model.effects.get(effectId);
  const declared = effect && { action: effect.action, scope: effect.scope, args: effect.args };
  expect(!effect || isDeepStrictEqual(proposal, declared), 7, `${id} does not show what will run`);
  expect(digest === (model.requests.get(id)?.digest ?? digest), 7, `the digest of ${id} changed`);
  const isShown = ({ body, token }) =>
    body.answer === decision?.answer && model.holders.get(token).person === decision.by;
  expect(!decision || decisionsOn(context, id).some(isShown), 7, `${id} shows a decision that nobody took`);
  expect(history.acknowledged(id, 'decide', since).every(isShown), 8, `the decision on ${id} was lost`);
}
