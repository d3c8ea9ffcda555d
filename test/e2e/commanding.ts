import { readFileSync } from 'node:fs';
import type { Operator } from './operator.ts';

export const COMMANDER = 'commander@example.com';

/** Saves a report as a person does, and gives the file. */
export async function exportReport({ page, dialog, button }: Operator, format: string) {
  await button('Export report…').click();
  await dialog.getByRole('radio', { name: new RegExp(`^${format}`) }).check();
  const [download] = await Promise.all([page.waitForEvent('download'), button('Export').click()]);
  const path = await download.path();
  return { path, name: download.suggestedFilename(), text: readFileSync(path, 'utf8') };
}

export const panelOf = ({ page }: Operator) => page.getByRole('region', { name: 'Incident' });
export const show = (operator: Operator, view: string) =>
  panelOf(operator).getByRole('button', { name: view }).click();
