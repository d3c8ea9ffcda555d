import { SCREEN_NAMES } from '../../renderer/store/route.ts';
import { expectAccessible } from './checks.ts';
import { expect, test } from './fixtures.ts';

test('every screen of the demo meets WCAG 2.2 AA in both themes', async ({
  demo,
  launch,
  operator,
  page,
}) => {
  test.slow();
  await launch({ home: demo.home });
  await expect(operator.inspector).toContainText('research');
  await expectAccessible(page, 'a live operation');
  await operator.button('Stop operation…').click();
  await expectAccessible(page, 'the stop dialog');
  await operator.confirm('Stop permanently', 'Unexpected bulk export');
  await operator.row('exporter-2').getByRole('link').click();
  await operator.button('Outline').click();
  await expectAccessible(page, 'an incident, as an outline');
  await page.keyboard.press('Control+k');
  await expectAccessible(page, 'the palette');
  await page.keyboard.press('Escape');

  await operator.button('Go offline').click();
  await operator.seenOffline();
  await operator.openRequest('Pay invoice 4471');
  await expect(operator.button('Approve')).toBeEnabled();
  await expectAccessible(page, 'a request');
  await operator.button('Approve').click();
  await operator.openRequest('Refund order 90112');
  await operator.stop('A queued stop', 'Ask to cancel 1 task');
  await operator.queue.getByRole('link', { name: 'Pay invoice' }).click();
  await expectAccessible(page, 'a decision that waits');
  for (const screen of Object.values(SCREEN_NAMES)) {
    await operator.go(screen);
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(
      screen === 'Approvals' ? 'Waiting' : screen,
    );
    await expectAccessible(page, screen);
  }
});

test('the first run is accessible, and the theme is remembered', async ({ open, operator, page }) => {
  await open();
  await operator.button('Use the dark theme').click();
  await page.reload();
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
  await expect(operator.button('Add a source…')).toBeVisible();
  await expectAccessible(page, 'the first run');
  await operator.button('Add a source…').click();
  await expectAccessible(page, 'adding a source');
});
