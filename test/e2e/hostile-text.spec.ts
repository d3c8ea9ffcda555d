import { expectHarmless, HOSTILE, MARKUP } from './checks.ts';
import { expect, test } from './fixtures.ts';

test('markup, escapes, right-to-left marks and a megabyte without spaces show as harmless text', async ({
  agent,
  authority,
  open,
  operator,
  page,
}) => {
  const root = await authority.begin({ title: HOSTILE, owner: HOSTILE, scopes: ['a'] });
  const child = await authority.child(root, { title: HOSTILE });
  const args = { [HOSTILE]: HOSTILE, wall: 'W'.repeat(500_000) };
  await authority.call('declareEffect', child.token, {
    action: HOSTILE,
    scope: 'a',
    args,
    approval: HOSTILE,
    dueAt: Number.MAX_SAFE_INTEGER,
  });
  await authority.call('putTranscript', child.token, {
    messages: [{ role: 'agent', text: HOSTILE + 'W'.repeat(100_000) }],
    artifacts: [
      { name: HOSTILE, mediaType: HOSTILE, text: HOSTILE },
      { name: 'far', url: 'javascript:alert(1)' },
    ],
  });
  await expect(authority.call('check', child.token, { scope: `${MARKUP}\u202e` })).rejects.toThrow();
  await agent.ask('M'.repeat(1024 * 1024), { title: 'T'.repeat(100_000) });
  await page.setViewportSize({ width: 1100, height: 700 });
  await open(authority, agent);

  await operator.openRequest('This cannot be approved here');
  await expectHarmless(page, 'characters not shown');
  await expect(operator.button('Approve')).toHaveCount(0);
  await operator.openRequest('<img');
  await expectHarmless(page);
  await expect(operator.request).toContainText('498,500 characters not shown');
  await operator.go('Side effects');
  await expectHarmless(page);
  await operator.row('<img').locator('summary').click();
  await expectHarmless(page, 'characters not shown');
  await operator.go('Agents');
  await operator.row('worker').getByRole('link').click();
  await expectHarmless(page);
  await operator.go('Operations');
  await page.getByLabel('Choose all listed').check();
  await operator.button('Stop 2…').click();
  await expectHarmless(page);
  await page.keyboard.press('Escape');
  await operator.openOperation('TTTT');
  await expectHarmless(page, 'MMMM');
  await operator.openOperation('<img');
  await operator.button('Outline').click();
  await page.getByRole('treeitem').last().click();
  await expectHarmless(page);
  for (const tab of ['Messages', 'JSON']) {
    await operator.button(tab).click();
    await expect(operator.inspector).toContainText('characters not shown');
    await expectHarmless(page);
  }
  await expect(page.locator('a[href^="javascript"]')).toHaveCount(0);
  await page.keyboard.press('Control+k');
  await expectHarmless(page);
  await page.keyboard.press('Escape');
  await operator.button('Stop operation…').click();
  await expectHarmless(page);
  await operator.confirm('Stop permanently', MARKUP);
  await expect(operator.verdictName).toContainText('Not contained');
  for (const screen of ['Incidents', 'Outbox']) {
    await operator.go(screen);
    await expectHarmless(page);
  }
  await expect(page).toHaveTitle(/^(\(\d\) )?Belay$/);
});
