import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { plainConsole } from '../support/plain-console.ts';
import { startMastraAgent } from './agents/mastra.ts';

test('lists, shows the real call, runs it on approval only, and cancels', async () => {
  const agent = await startMastraAgent();
  const [yes, no, stopped] = [
    await agent.ask('Refund 40'),
    await agent.ask('Refund 50'),
    await agent.ask('Refund 60'),
  ];
  const belay = plainConsole();
  expect(await belay.add(agent.cardUrl)).toMatchObject({ health: 'live', notice: null });
  expect(belay.request(yes.id)).toMatchObject({
    dialect: 'mastra',
    answers: ['approve', 'reject'],
    proposal: { action: 'refund', args: { amount: 40 } },
  });

  expect(await belay.decide('approve', belay.request(yes.id))).toMatchObject({
    state: 'delivered',
    detail: null,
  });
  expect(await belay.decide('reject', belay.request(no.id), 'Too much')).toMatchObject({
    state: 'delivered',
  });
  await expect.poll(async () => (await agent.read(no.id)).status.state).toBe('completed');
  await expect.poll(() => agent.refunds).toEqual([40]);

  await belay.stop(stopped.id);
  expect((await agent.read(stopped.id)).status.state).toBe('canceled');
  expect(belay.verdict(stopped.id)).toBe('stopping');
  expect(agent.refunds).toEqual([40]);
});

test('finds the card from the endpoint, and verifies its signature', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const agentCardSigning = {
    privateKey: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    protectedHeader: { alg: 'ES256', kid: 'cards' },
  };
  const agent = await startMastraAgent({ a2a: { agentCardSigning } });
  const cardKeys = publicKey.export({ type: 'spki', format: 'pem' });
  const source = await plainConsole().add(agent.url, { settings: { cardKeys } });
  expect(source.notice).toContain('pinned on this source');
});
