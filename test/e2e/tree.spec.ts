import { expect, test } from './fixtures.ts';

test('a wide tree folds, and is worked by pointer, keyboard, search and link', async ({
  authority,
  open,
  operator,
  page,
}) => {
  const root = await authority.begin({ title: 'Crawl', agent: 'planner' });
  await Promise.all(
    Array.from({ length: 200 }, (_, n) =>
      authority.delegate(root, { agent: 'fetcher', title: `Page ${n}.` }),
    ),
  );
  await open(authority);
  await operator.openOperation('Crawl');
  await expect(operator.inspector).toContainText('200 / 10,000');
  await operator.treePainted();

  // The root and one fold, side by side about the middle.
  const canvas = page.getByRole('img', { name: 'Delegation tree' });
  const { width, height } = (await canvas.boundingBox())!;
  await canvas.click({ position: { x: width / 2 + 140, y: height / 2 } });
  await page.keyboard.press('o');
  await page.keyboard.press('End');
  await expect(operator.treeItem('fetcher × 175')).toBeVisible();
  await page.keyboard.press('ArrowUp');
  await expect(operator.inspector.getByRole('heading', { level: 2 })).toHaveText('fetcher');
  await page.keyboard.press('Home');
  await page.keyboard.press('ArrowLeft');
  await expect(page.getByRole('treeitem')).toHaveText([/planner.*200 .* below/]);

  await page.keyboard.press('Control+k');
  await page.keyboard.type('page 187.');
  await expect(page.getByRole('option')).toHaveText([/Page 187\./]);
  await page.keyboard.press('Enter');
  await expect(operator.inspector).toContainText('Page 187.');
  await page.reload();
  await expect(operator.inspector).toContainText('Page 187.');
});

test('hold, release, block, resolve, a partial stop and quarantine reach the authority', async ({
  authority,
  open,
  operator,
}) => {
  const root = await authority.begin({ title: 'Payroll', agent: 'planner' });
  const child = await authority.child(root, { agent: 'payer', title: 'Pay everyone' });
  const declare = (action) => authority.call('declareEffect', child.token, { action, scope: 'pay' });
  await declare('pay.bonus');
  const salary = await declare('pay.salary');
  await authority.call('startEffect', salary.ticket, {}, { id: salary.id });
  await authority.call('reportEffect', salary.ticket, { outcome: 'unknown' }, { id: salary.id });
  const status = () => authority.status(root.id);
  await open(authority);

  await operator.openOperation('Payroll');
  await operator.button('Stop operation…').click();
  await operator.confirm('Hold instead', 'Checking the amounts');
  await expect(operator.verdictName).toContainText('Held');
  expect((await status()).verdict).toBe('held');
  await operator.button('Release…').click();
  await operator.confirm('Release', 'They are right');
  await expect(operator.verdictName).toContainText('Running');

  await operator.go('Side effects');
  await operator.button('Block…').click();
  await operator.confirm('Block', 'Not this month');
  await operator.button('Resolve…').click();
  await operator.dialog.getByLabel('It happened').check();
  await operator.confirm('Resolve', 'The bank shows it');
  const effects = async () =>
    Object.fromEntries((await status()).effects.map(({ action, state }) => [action, state]));
  await expect.poll(effects).toEqual({ 'pay.bonus': 'blocked', 'pay.salary': 'done' });

  await operator.row('pay.salary').getByRole('link').click();
  await operator.button('Stop from here…').click();
  await expect(operator.dialog).toContainText('Refuses new work in 1 task');
  await operator.confirm('Stop permanently', 'Wrong account');
  await expect(operator.verdict).toContainText('Only part of this operation is stopped.');
  await operator.inspector.getByRole('button', { name: 'Accept…' }).click();
  await operator.confirm('Accept', 'It was owed');
  await expect(operator.inspector).toContainText('Done, accepted');
  expect((await status()).nodes.filter((node) => node.stoppedAt).map((node) => node.id)).toEqual([child.id]);

  await operator.button('Quarantine agent…').click();
  await operator.confirm('Quarantine', 'Its key leaked');
  const quarantined = async () =>
    (await authority.admin('listAgents')).filter((each) => each.quarantine).map(({ name }) => name);
  await expect.poll(quarantined).toEqual(['payer']);
});

test('a stop does not wait for the tree', async ({ authority, open, operator, page }) => {
  const root = await authority.begin({ title: 'Crawl' });
  await authority.child(root);
  await page.routeWebSocket(/link$/, (socket) => {
    socket.connectToServer().onMessage((message) => {
      if (JSON.parse(message.toString()).type !== 'tree') socket.send(message);
    });
  });
  await open(authority);
  await operator.openOperation('Crawl');
  await expect(page.getByRole('heading', { name: 'The tree has not arrived yet' })).toBeVisible();
  await operator.button('Stop operation…').click();
  await expect(operator.dialog).toContainText('Refuses new work in 2 tasks');
  await operator.confirm('Stop permanently', 'It is crawling the wrong site');
  await expect(operator.verdict).toContainText('2 tasks are unconfirmed');
  expect((await authority.status(root.id)).verdict).toBe('stopping');
});
