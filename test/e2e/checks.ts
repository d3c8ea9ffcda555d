import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { expect } from '@playwright/test';

const WCAG_22_AA = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];

export const MARKUP = '<img src=x onerror="document.title=1"><a href="/x">link</a>';
export const HOSTILE = `${MARKUP} \u001b[2J \u202egnp.exe`;
/** How `HOSTILE` must read on the page. */
export const SHOWN = `${MARKUP} \\u{1b}[2J \\u{202e}gnp.exe`;

export async function expectAccessible(page: Page, view: string) {
  const axe = () => new AxeBuilder({ page }).options({ resultTypes: ['violations'] }).setLegacyMode();
  // The themes differ in colour alone.
  const runs = { dark: axe().withTags(WCAG_22_AA), light: axe().withRules(COLOUR_RULES) };
  for (const [theme, run] of Object.entries(runs)) {
    // A dialog covers the theme button, which does no more than this.
    await page.evaluate((name) => (document.documentElement.dataset.theme = name), theme);
    const { violations } = await run.analyze();
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
    expect.soft(found, `${view}, ${theme}`).toEqual([]);
  }
}

/** The page shows this text, no markup or hidden character has got through, and nothing scrolls sideways. */
export async function expectHarmless(page: Page, shown = SHOWN) {
  await expect(page.locator('body')).toContainText(shown);
  await expect(page.locator('body')).not.toContainText('\u202e');
  await expect(page.locator('body')).not.toContainText('\u001b');
  await expect(page.locator('img, a[href="/x"]')).toHaveCount(0);
  const sideways = await page.evaluate(() =>
    [...document.querySelectorAll('html, body *:not(textarea)')]
      .filter((each) => each.scrollWidth > each.clientWidth + 1)
      .filter((each) => each.tagName === 'HTML' || getComputedStyle(each).overflowX === 'auto')
      .map((each) => each.className),
  );
  expect(sideways).toEqual([]);
}
