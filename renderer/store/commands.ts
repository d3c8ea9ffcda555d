import { createStore } from 'zustand/vanilla';

/** Something that the palette lists and, with a key, the help sheet too. */
export interface Command {
  name: string;
  /** One key in lower case, as `KeyboardEvent.key` has it. */
  key?: string;
  /** It stays on the help sheet, and does nothing. */
  disabled?: boolean;
  /** It works on every screen. */
  everywhere?: boolean;
  run: () => void;
}

function isBare(event: KeyboardEvent): boolean {
  const field = 'input:not([type=checkbox], [type=radio], [type=range]), textarea, select';
  const typing = event.target instanceof Element && event.target.closest(field) !== null;
  const covered = document.querySelector('[role=dialog]') !== null;
  return !(event.ctrlKey || event.metaKey || event.altKey || typing || covered);
}

/** The commands of whatever is on screen. */
export class Commands {
  readonly store = createStore<Command[]>(() => []);

  add(command: Command): () => void {
    this.store.setState((all) => [...all, command], true);
    return () => this.store.setState((all) => all.filter((each) => each !== command), true);
  }

  /** Keys do nothing while typing or under a dialog. A key that is held down acts once. */
  press(event: KeyboardEvent): void {
    if (event.repeat || event.defaultPrevented || !isBare(event)) return;
    const command = this.store
      .getState()
      .findLast(({ key, disabled }) => key === event.key.toLowerCase() && !disabled);
    if (!command) return;
    event.preventDefault();
    command.run();
  }
}
