import { app, dialog } from 'electron';

const STAY = 0;

/** A stop in the outbox protects nothing, and once Belay has quit nothing sends it. */
export function warnBeforeQuitting(unsent: () => number, stay: () => void): void {
  let state: 'unasked' | 'asking' | 'confirmed' = 'unasked';

  async function ask(count: number): Promise<void> {
    state = 'asking';
    const { response } = await dialog.showMessageBox({
      type: 'warning',
      title: 'Belay',
      message:
        count === 1 ? 'A stop or hold has not been sent' : `${count} stops or holds have not been sent`,
      detail:
        'What is still in the outbox is not in force, so the agents may still be working. ' +
        'If you quit, it waits there until Belay runs again.',
      buttons: ['Keep Belay running', 'Quit anyway'],
      defaultId: STAY,
      cancelId: STAY,
      noLink: true,
    });
    state = response === STAY ? 'unasked' : 'confirmed';
    if (response === STAY) stay();
    else app.quit();
  }

  app.on('before-quit', (event) => {
    if (state === 'confirmed' || unsent() === 0) return;
    event.preventDefault();
    if (state === 'unasked') void ask(unsent());
  });
}
