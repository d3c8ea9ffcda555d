import { afterAll, beforeAll, expect, test } from 'vitest';
import { refusal, startTestAuthority } from '../../support/authority.ts';

let authority;
beforeAll(async () => void (authority = await startTestAuthority()));
afterAll(() => authority.close());

test('a URL with a password is refused, since the record could never forget it', async () => {
  const url = 'http://bot:hunter-two@127.0.0.1/';
  await authority.agent('known');
  const refusals = [
    await refusal(authority.admin('addAgent', { name: 'new', url })),
    await refusal(authority.admin('updateAgent', { url }, 'known')),
    await refusal(authority.admin('watchTask', { server: url, taskId: 'task' })),
  ];
  expect(refusals.map(({ field }) => field)).toEqual(['url', 'url', 'server']);
  expect(JSON.stringify([refusals, await authority.record('directory')])).not.toContain('hunter-two');
  expect(await refusal(authority.admin('addAgent', { name: 'new', url: 'no URL' }))).toMatchObject({
    code: 'invalid_request',
  });
});

test("a credential's expiry in seconds is refused, since it would pass for expired", async () => {
  const run = await authority.begin();
  const expiresAt = Math.floor(authority.clock() / 1000) + 3600;
  expect(await refusal(authority.call('credential', run.token, { name: 'crm', expiresAt }))).toMatchObject({
    field: 'expiresAt',
    detail: expect.stringContaining('milliseconds'),
  });
});
