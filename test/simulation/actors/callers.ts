import { decisionOn } from './approvers.ts';
import { Device } from './device.ts';

/** What reaches agents from outside: a new call, a follow-up message, or an A2A `CancelTask`. */
export async function callAnAgent({ random, agents }) {
  const agent = random.pick([...agents.values()]);
  const taskId = random.pick(agent.tasks);
  const wish = random.weighted({ call: 1, followUp: 2, cancel: 1 });
  if (wish === 'call') agent.serveCaller();
  else if (taskId && wish === 'followUp') agent.followUp(taskId);
  else if (taskId) await agent.call('cancelTask', agent.key, { taskId });
}

/** A caller that knows real ids, and brings a secret that is good for something else. */
export async function overreach(world) {
  const { random, agents, secrets, people, operations, network } = world;
  const { key } = random.pick([...agents.values()]);
  const [grant, token, job, other, request] = ['grants', 'tokens', 'jobs', 'jobs', 'requests'].map((kind) =>
    random.pick(secrets[kind]),
  );
  const id = random.pick([...operations]);
  const notAPerson = random.pick([key, token, job?.ticket]) ?? key;
  const attempts = [
    grant && ['claim', key, { grant }],
    grant && ['check', grant, { scope: 'files:read:/a/1' }],
    job && job.id !== other.id && ['startEffect', other.ticket, { args: job.args }, { id: job.id }],
    request && ['decide', random.pick([notAPerson, people.viewer]), { signed: forge(world, request) }],
    request && ['openRun', key, { taskId: request.taskId ?? 'none', resume: request.id }],
    ['stop', random.pick([notAPerson, people.viewer, people.approver]), { reason: 'None' }, { id }],
    ['attest', people.owner, { reason: 'None' }, { id }],
    ['report', key, { cancelled: [{ id, outcome: 'acknowledged' }] }],
  ];
  await network.call('stranger', ...random.pick(attempts.filter(Boolean)));
}

/** An approval in the name of an enrolled device, signed with another key. */
function forge(world, request) {
  world.forger ??= new Device('never enrolled');
  return world.forger.sign(decisionOn(world, request, 'approve'), world.random.pick(world.devices).id);
}
