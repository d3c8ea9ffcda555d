import AxeBuilder from '@axe-core/playwright';
import { listen } from '../support/http-server.ts';
import { HOSTILE, plainServerBelow, reportFrom, startIncident, text } from '../support/incident.ts';
import { expect, test } from './fixtures.ts';

let html;
test.beforeAll(async () => {
  const { authority, root, silent, close } = await startIncident(HOSTILE);
  const plain = plainServerBelow(silent.id, authority.clock(), HOSTILE);
  html = text(await reportFrom(authority, { operation: root.id }, plain), 'html');
  await close();
});

/** Opens a page, and returns every path that the browser then asked its server for. */
async function open(page, content) {
  const asked = [];
  const server = await listen((request, response) => {
    asked.push(request.url);
    response.setHeader('content-type', 'text/html').end(content);
  });
  await page.goto(server.url, { waitUntil: 'networkidle' });
  await server.close();
  return asked.filter((path) => path !== '/favicon.ico');
}

test("an agent's text stays text, with its hidden characters shown", async ({ page }) => {
  expect(await open(page, html)).toEqual(['/']);
  await expect(page.locator('script, img')).toHaveCount(0);
  await expect(page.getByRole('heading', { level: 1 })).toContainText(
    '<script>document.title="ran"</script>',
  );
  await expect(page.getByRole('heading', { level: 1 })).toContainText('\\u{202e}');
  expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
});

test("the file's own policy stops markup that got into it", async ({ page }) => {
  const injected = '<script>document.title="ran"</script><img src=/leak>';
  expect(await open(page, html.replace('<main>', `<main>${injected}`))).toEqual(['/']);
  await expect(page).toHaveTitle(/^Incident report/);
});

test('attested differs from confirmed in more than colour, also in print', async ({ page }) => {
  await open(page, html);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.emulateMedia({ media: 'print' });
  await expect(page.locator('td .badge', { hasText: 'Attested' })).toHaveCSS('border-style', 'dashed');
  await expect(page.locator('td .badge', { hasText: '✓ Confirmed' }).first()).toHaveCSS(
    'border-style',
    'none',
  );
});
