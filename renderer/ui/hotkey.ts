import { useEffect, useEffectEvent } from 'react';

function isBare(event: KeyboardEvent): boolean {
  const typing = event.target instanceof Element && event.target.closest('input, textarea') !== null;
  const covered = document.querySelector('[role=dialog]') !== null;
  return !(event.ctrlKey || event.metaKey || event.altKey || typing || covered);
}

/** A single key, except while typing or under a dialog. A key that is held down acts once. */
export function useHotkey(key: string | undefined, act: () => void): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key.toLowerCase() !== key || event.repeat || !isBare(event)) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    if (key === undefined) return undefined;
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [key]);
}
