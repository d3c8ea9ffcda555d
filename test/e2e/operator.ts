import type { Page } from '@playwright/test';

/** The page as a person finds their way around it: by role and by name. */
export function operatorOf(page: Page) {
  const dialog = page.getByRole('dialog');
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  const queue = page.getByRole('region', { name: 'Queue' });

  /** A link changes the screen only after its click has returned. */
  async function go(screen: string) {
    const link = page.getByRole('navigation').getByRole('link', { name: screen });
    await link.click();
    await link.and(page.locator('[aria-current]')).waitFor();
  }

  /** Gives the open dialog its reason, and confirms it. */
  async function confirm(name: string | RegExp, reason: string) {
    await dialog.getByLabel('Reason').fill(reason);
    await dialog.getByRole('button', { name, exact: true }).click();
    await dialog.waitFor({ state: 'hidden' });
  }

  return {
    page,
    dialog,
    queue,
    button,
    go,
    confirm,
    verdict: page.getByRole('region', { name: 'Verdict' }),
    verdictName: page.getByRole('region', { name: 'Verdict' }).getByRole('heading'),
    inspector: page.getByRole('complementary', { name: 'Inspector' }),
    request: page.getByRole('article', { name: 'Request' }),
    steps: page.getByRole('list', { name: 'Progress of the decision' }).getByRole('listitem'),
    row: (text: string | RegExp) => page.getByRole('row').filter({ hasText: text }),
    treeItem: (text: string | RegExp) => page.getByRole('treeitem').filter({ hasText: text }),
    async openOperation(title: string) {
      await go('Operations');
      await page.getByRole('table').getByRole('link', { name: title }).click();
      await page.getByRole('heading', { level: 1, name: title }).waitFor();
    },
    treePainted: () => page.waitForFunction(() => performance.getEntriesByName('tree-painted').length > 0),
    seenOffline: () => page.getByText(/Offline since/).waitFor(),
    async openRequest(title: string) {
      await go('Approvals');
      await queue.getByRole('link', { name: title }).click();
      await page.getByRole('article').getByRole('heading', { name: title }).waitFor();
    },
    async stop(reason: string, confirmation = 'Stop permanently') {
      await button('Stop operation…').click();
      await confirm(confirmation, reason);
    },
    async addSource(url: string, name: string, token = '') {
      await go('Sources');
      await button('Add a source…').click();
      await dialog.getByLabel(/^URL/).fill(url);
      await dialog.getByLabel('Name').fill(name);
      await dialog.getByLabel('Bearer token').fill(token);
      await button('Add source').click();
      await dialog.waitFor({ state: 'hidden' });
    },
  };
}
export type Operator = ReturnType<typeof operatorOf>;
