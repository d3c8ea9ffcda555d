import { ADMIN_TOKEN } from '../support/authority.ts';
import { expect, test } from './fixtures.ts';

const MARKUP = '<img src=x onerror="document.title=1"><a href="/x">link</a>';
const HOSTILE = `${MARKUP} \u001b[2J \u202egnp.exe`;
const SHOWN = `${MARKUP} \\u{1b}[2J \\u{202e}gnp.exe`;

test('markup, escapes, right-to-left marks and a megabyte without spaces show as harmless text', async ({
  agent,
  authority,
  open,
  operator,
  page,
}) => {
  const root = await authority.begin({ title: HOSTILE });
  const child = await authority.child(root, { title: HOSTILE });
  const args = { [HOSTILE]: HOSTILE, wall: 'W'.repeat(500_000) };
  await authority.call('declareEffect', child.token, {
    action: HOSTILE,
    scope: 'a',
    args,
    approval: HOSTILE,
    dueAt: Number.MAX_SAFE_INTEGER,
  });
  await agent.ask('M'.repeat(1024 * 1024), { title: 'T'.repeat(100_000) });
  await page.setViewportSize({ width: 1100, height: 700 });
  await open();
  await operator.addSource(authority.url, 'authority', ADMIN_TOKEN);
  await operator.addSource(agent.url, 'plain');

  async function expectHarmless(shown: string) {
    await expect(page.locator('body')).toContainText(shown);
    await expect(page.locator('body')).not.toContainText('\u202e');
    await expect(page.locator('body')).not.toContainText('\u001b');
    await expect(page.locator('img, a[href="/x"]')).toHaveCount(0);
    const sideways = await page.evaluate(() =>
      [...document.querySelectorAll('html, body *')]
        .filter((each) => each.scrollWidth > each.clientWidth + 1)
        .filter((each) => each.tagName === 'HTML' || getComputedStyle(each).overflowX === 'auto')
        .map((each) => each.className),
    );
    expect(sideways).toEqual([]);
  }

  await operator.openRequest('This cannot be approved here');
  await expectHarmless('characters not shown');
  await expect(operator.button('Approve')).toHaveCount(0);
  await operator.openRequest('<img');
  await expectHarmless(SHOWN);
  await expect(operator.request).toContainText('498,500 characters not shown');
  await operator.go('Side effects');
  await expectHarmless(SHOWN);
  await operator.openOperation('TTTT');
  await expectHarmless('MMMM');
  await operator.openOperation('<img');
  await operator.button('Outline').click();
  await page.getByRole('treeitem').last().click();
  await expectHarmless(SHOWN);
  await page.keyboard.press('Control+k');
  await expectHarmless(SHOWN);
  await page.keyboard.press('Escape');
  await operator.button('Stop operation…').click();
  await expectHarmless(SHOWN);
  await operator.confirm('Stop permanently', MARKUP);
  await expect(operator.verdictName).toContainText('Not contained');
  for (const screen of ['Incidents', 'Outbox']) {
    await operator.go(screen);
    await expectHarmless(SHOWN);
  }
  await expect(page).toHaveTitle('Belay');
});
