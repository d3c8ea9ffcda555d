import { expectAccessible } from './checks.ts';
import { expect, test } from './fixtures.ts';
import { askToPay } from './payments.ts';

test.use({ timezoneId: 'Asia/Kolkata' });

test('the palette finds tasks anywhere and runs commands, and single keys can be turned off', async ({
  authority,
  context,
  open,
  operator,
  page,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  const root = await authority.begin({ title: 'Payroll' });
  await authority.child(root, { title: 'Check the tax codes' });
  await open(authority);
  const title = page.getByRole('heading', { level: 1 });
  async function palette(text, choice) {
    await page.keyboard.press('Control+k');
    await operator.dialog.getByRole('combobox').fill(text);
    await expect(operator.dialog.getByRole('option', { selected: true })).toContainText(choice);
    await page.keyboard.press('Enter');
  }

  await palette('TAX codes', 'Check the tax codes');
  await expect(operator.inspector).toContainText('Check the tax codes');
  await operator.button('Copy a link to this task').click();
  const copied = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(copied).toContain(root.id);
  const link = await copied();
  await page.keyboard.press('5');
  await expect(title).toHaveText('Agents');
  await palette(link, 'Open this link');
  await expect(operator.inspector).toContainText('Check the tax codes');

  const time = operator.inspector.locator('time').last();
  await expect(time).not.toContainText('UTC');
  await palette('in utc', 'Show times in UTC');
  await expect(time).toContainText(`${(await time.getAttribute('datetime'))!.slice(11, 19)} UTC`);

  await page.keyboard.press('?');
  await expect(operator.dialog).toContainText(/Next problem\s*N/);
  await expectAccessible(page, 'the help sheet');
  await operator.dialog.getByLabel('Use single-key shortcuts').uncheck();
  await page.keyboard.press('Escape');
  await page.reload();
  await expect(title).toHaveText('Payroll');
  await page.keyboard.press('5');
  await palette('outline', 'Outline');
  await expect(operator.treeItem('Check the tax codes')).toBeVisible();
});

test('times in sentences follow the UTC switch too', async ({ authority, line, open, operator, page }) => {
  const root = await authority.begin({ title: 'Payroll' });
  await authority.stop(root.id);
  await authority.call('finish', root.token, { state: 'canceled' });
  const { stop, nodes } = await authority.status(root.id);
  const inUtc = (at) => `${new Date(at).toISOString().slice(11, 19)} UTC`;
  await open(line);
  await operator.openOperation('Payroll');
  await expect(operator.inspector).toContainText('The agent reported at');
  line.cut();
  await operator.seenOffline();
  await expect(page.locator('body')).not.toContainText('UTC');

  await page.keyboard.press('u');
  await expect(page.getByRole('main')).toContainText(`${inUtc(stop.at)} by admin`);
  await expect(operator.inspector).toContainText(`${inUtc(nodes[0].returnedAt)} that its work had returned`);
  await expect(page.getByText(/Offline since/)).toContainText('UTC');
});

test('time alone lifts an operation in the list, and ages a source that has gone', async ({
  authority,
  line,
  open,
  operator,
  page,
}) => {
  await askToPay(authority, 'Pay invoice 1', { deadlineSeconds: 1800 });
  await page.clock.install();
  await open(line);
  await expect(operator.row('Supplier run')).toContainText(/1 request waiting.*< 1 min ago/);
  line.cut();
  await operator.seenOffline();
  await page.clock.fastForward('20:30');
  await expect(operator.row('Supplier run')).toContainText(/Approval lapses in \d min.*2\d min ago/);
  await expect(page.getByRole('main')).toContainText(/1 needs attention.*Cached, 2\d min old/);
});

test('a waiting request shows in the title, and as a notification once those are allowed', async ({
  agent,
  open,
  operator,
  page,
}) => {
  // A headless browser shows no notifications, so the page gets one that records them.
  await page.addInitScript(() => {
    class Recorded extends EventTarget {
      static permission = 'default';
      static shown: Recorded[] = [];
      static requestPermission = async () => (Recorded.permission = 'granted');
      title: string;
      constructor(title) {
        super();
        this.title = title;
        Recorded.shown.push(this);
      }
    }
    Object.assign(window, { Notification: Recorded });
  });
  await open(agent);
  await operator.go('Settings');
  expect(await page.evaluate('Notification.permission')).toBe('default');
  await operator.button('Allow notifications…').click();
  await expect(page.getByLabel('Notify me')).toBeChecked();

  await agent.ask('May I refund order 12?');
  await expect(page).toHaveTitle('(1) Belay', { timeout: 60_000 });
  await expect
    .poll(() => page.evaluate('Notification.shown.map((each) => each.title)'))
    .toEqual(['A request waits for a decision']);
  await page.evaluate("Notification.shown[0].dispatchEvent(new Event('click'))");
  await expect(operator.request).toContainText('May I refund order 12?');
});
