import { expect, test } from 'vitest';
import { callerOf, startRig, stateOf } from '../support/guarded-agent.ts';
import { spawnProxy } from '../support/proxy.ts';
import { startAdkAgent } from './agents/adk.ts';
import { startMastraAgent } from './agents/mastra.ts';
import { tempHome } from '../support/home.ts';

test.each([
  ['ADK', startAdkAgent],
  ['Mastra', startMastraAgent],
])(
  'behind the proxy, %s runs its tool only on an approval that the authority holds',
  async (_name, start) => {
    const [rig, agent] = await Promise.all([startRig(), start()]);
    const env = {
      BELAY_HOME: tempHome(),
      BELAY_AUTHORITY: rig.url,
      BELAY_AGENT_KEY: await rig.agent('refunds'),
    };
    const caller = await callerOf(
      (await spawnProxy(['--agent', 'refunds', '--upstream', agent.url], env)).url,
    );

    for (const [amount, answer] of [
      [40, 'approve'],
      [50, 'reject'],
    ]) {
      const { id, grant } = await rig.open('refunds');
      const task = await caller.send({ grant, text: `Refund ${amount}`, wait: true });
      expect(stateOf(task)).toBe('INPUT_REQUIRED');
      expect(await rig.requests(id)).toMatchObject([{ proposal: { action: 'refund', args: { amount } } }]);
      await expect(caller.send({ taskId: task.id, text: 'yes' })).rejects.toThrow(/did not admit/);
      await rig.decide(id, answer, 'Checked');
      await expect.poll(() => rig.verdict(id)).toBe('finished');
    }
    expect(agent.refunds).toEqual([40]);
  },
);
