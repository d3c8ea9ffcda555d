import { readFileSync } from 'node:fs';
import { expectAccessible } from './checks.ts';
import { expect, test } from './fixtures.ts';

const TRACE_ID = '4bf92f3577b34da6a3ce929d0e0e4736';

test('the inspector has history, messages, artifacts, JSON and a link to the trace', async ({
  authority,
  open,
  operator,
  page,
}) => {
  const root = await authority.begin({ title: 'Research', agent: 'planner' });
  const { grant } = await authority.delegate(root, { title: 'Read', scopes: ['files:read'] });
  const child = await authority.claim('worker', grant, { traceId: TRACE_ID });
  await authority.call('putTranscript', child.token, {
    messages: [{ role: 'user', text: 'Read the contracts.' }],
    artifacts: [{ name: 'notes.bin', base64: Buffer.from([0, 255, 7]).toString('base64') }],
  });
  await open(authority);
  await operator.openOperation('Research');
  await page.getByLabel('Find a task').fill(TRACE_ID);
  await expect(page.getByText('1 match', { exact: true })).toBeVisible();
  await page.keyboard.press('Enter');
  await expect(operator.inspector).toContainText(/files:read\s*narrowed.*worker claimed its grant/);

  await page.getByRole('link', { name: 'Link traces to your tracing tool' }).click();
  const template = page.getByLabel('Link to your tracing tool');
  await template.fill('javascript:alert("{traceId}")');
  await operator.button('Save').click();
  await expect(page.getByRole('alert')).toContainText('http or https');
  await template.fill(' https://traces.example.com/t/{traceId} ');
  await operator.button('Save').click();
  await expect(page.getByText('Settings saved')).toBeVisible();
  await page.goBack();
  await expect(page.getByRole('link', { name: 'Open the trace' })).toHaveAttribute(
    'href',
    `https://traces.example.com/t/${TRACE_ID}`,
  );

  await operator.button('Messages').click();
  await expect(operator.inspector).toContainText('Read the contracts.');
  await expectAccessible(page, 'messages');
  const download = page.waitForEvent('download');
  await operator.button('Save').click();
  expect([...readFileSync(await (await download).path())]).toEqual([0, 255, 7]);
  await operator.button('JSON').click();
  await expect(operator.inspector).toContainText(`"parentId": "${root.id}"`);
});

test('the timeline shows the past as not live, and offers no action there', async ({
  authority,
  open,
  operator,
  page,
}) => {
  const root = await authority.begin({ title: 'Payroll', agent: 'planner' });
  await authority.call('declareEffect', root.token, { action: 'pay.salary', scope: 'pay' });
  authority.advance(100);
  await authority.child(root, { title: 'The latecomer' });
  authority.advance(100);
  await authority.stop(root.id);
  await open(authority);
  await operator.openOperation('Payroll');
  await operator.button('Outline').click();
  const moment = page.getByRole('slider', { name: 'Moment' });
  const actions = page.getByRole('main').getByRole('button', { name: /…$/ });
  await expect(actions.first()).toBeVisible();

  const { width } = (await moment.boundingBox())!;
  await moment.click({ position: { x: width / 4, y: 15 } });
  await expect(page.getByText('Not live: as it stood at')).toBeVisible();
  await expect(operator.verdictName).toContainText('Running');
  await expect(page.getByRole('treeitem')).toHaveText([/planner/, /pay.salary.*Queued/]);
  await expect(actions).toHaveCount(0);
  await expectAccessible(page, 'the past');
  await moment.click({ position: { x: (3 * width) / 4, y: 15 } });
  await expect(operator.treeItem('The latecomer')).toBeVisible();

  await page.reload();
  await expect(operator.verdictName).toContainText('Running');
  await page.keyboard.press('l');
  await expect(operator.verdictName).toContainText('Not contained');
  await expect(page.getByText('Not live')).toBeHidden();
});

test('a task stays under the pointer while the tree grows, and the minimap moves the view', async ({
  authority,
  open,
  operator,
  page,
}) => {
  const root = await authority.begin({ title: 'Crawl', agent: 'planner' });
  await authority.child(root, { agent: 'fetcher', title: 'The one aimed at' });
  await open(authority);
  await operator.openOperation('Crawl');
  await operator.treePainted();
  const canvas = page.getByRole('img', { name: 'Delegation tree' });
  const { x, y, width, height } = (await canvas.boundingBox())!;
  const aim = [x + width / 2 + 140, y + height / 2] as const;
  await page.mouse.move(...aim);

  // Enough of its own kind to fold it away, and enough others to push it aside.
  for (let n = 0; n < 40; n++)
    await authority.delegate(root, { agent: n < 10 ? 'fetcher' : `agent-${n % 6}` });
  const minimap = page.getByRole('img', { name: 'Minimap' });
  await expect(operator.inspector).toContainText('41 / 10,000');
  // The count comes with the summary, ahead of the tree.
  await page.getByLabel('Find a task').fill('A part');
  await expect(page.getByText('40 matches', { exact: true })).toBeVisible();
  await page.getByLabel('Find a task').clear();
  await expect(minimap).toBeVisible();
  await page.mouse.click(...aim);
  await expect(operator.inspector).toContainText('The one aimed at');

  // The root is at the left of the map, half way down.
  const map = (await minimap.boundingBox())!;
  await minimap.click({ position: { x: map.width / 4, y: map.height / 2 } });
  await canvas.click();
  await expect(operator.inspector.getByRole('heading', { level: 2 })).toHaveText('planner');
});

test('the outline shows requests on their tasks, and steps through problems by keyboard', async ({
  agent,
  authority,
  open,
  operator,
  page,
}) => {
  const root = await authority.begin({ title: 'Crawl', agent: 'planner' });
  for (let n = 0; n < 20; n++) {
    const { token } = await authority.child(root, { title: `Page ${n}.` });
    if (n === 7 || n === 15) await authority.call('finish', token, { state: 'failed' });
  }
  await agent.ask('May I refund order 12?', { title: 'Refund' });
  await open(authority, agent);
  await operator.openOperation('Crawl');
  await expect(operator.button('Next problem (2)')).toBeVisible();
  await operator.treePainted();
  await page.keyboard.press('o');
  const selected = page.getByRole('treeitem', { selected: true });
  for (const [key, title] of [
    ['n', 'Page 7.'],
    ['n', 'Page 15.'],
    ['p', 'Page 7.'],
  ]) {
    await page.keyboard.press(key);
    await expect(selected).toContainText(title);
  }
  await page.keyboard.press('/');
  await page.keyboard.type('page 12.\n');
  await expect(selected).toContainText('Page 12.');
  await page.keyboard.press('Escape');
  await page.keyboard.press('ArrowLeft');
  await expect(selected).toContainText('planner');

  await operator.openOperation('Refund');
  await operator.button('Outline').click();
  await expect(operator.treeItem('May I refund order 12?')).toContainText('Waiting for a person');
});
