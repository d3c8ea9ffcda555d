import { useCommand } from './command.ts';

export function useHotkey(key: string, run: () => void): void {
  useCommand({ name: key === 'j' ? 'Next request' : 'Previous request', key, run });
}
