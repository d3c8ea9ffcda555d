import { Command } from 'cmdk';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDeferredValue, useEffect, useMemo, useState } from 'react';
import { useSession } from '../store/hooks.ts';
import { hrefOf } from '../store/route.ts';
import { Dialog, DialogTitle } from '../ui/dialog.tsx';
import { Line } from '../ui/text.tsx';
import { search } from './search.ts';

const PROMPT = 'Search tasks, agents, owners';

function Results({ onClose }: { onClose: () => void }): ReactNode {
  const session = useSession();
  const [typed, setTyped] = useState('');
  const query = useDeferredValue(typed);
  // Not live, so that a result holds still until it is chosen.
  const groups = useMemo(() => search(session.store.getState(), query), [session, query]);
  const [chosen, setChosen] = useState('');
  const hrefs = groups.flatMap(([, hits]) => hits.map((hit) => hrefOf(hit.route)));
  return (
    <Command
      label={PROMPT}
      shouldFilter={false}
      vimBindings={false}
      value={hrefs.includes(chosen) ? chosen : (hrefs[0] ?? '')}
      onValueChange={setChosen}
    >
      <Command.Input className="input" placeholder={PROMPT} value={typed} onValueChange={setTyped} />
      {groups.length === 0 && (
        <p className="muted palette-empty">
          Nothing matches. Tasks are searched in the operation that is open.
        </p>
      )}
      <Command.List hidden={groups.length === 0}>
        {groups.map(([group, hits]) => (
          <Command.Group key={group} heading={group}>
            {hits.map(({ route, label, detail }) => (
              <Command.Item
                key={hrefOf(route)}
                value={hrefOf(route)}
                className="pair"
                onSelect={() => {
                  session.navigate(route);
                  onClose();
                }}
              >
                <Line text={label} />
                <Line className="muted small" text={detail} />
              </Command.Item>
            ))}
          </Command.Group>
        ))}
      </Command.List>
    </Command>
  );
}

export function Palette(): ReactNode {
  const [open, setOpen] = useState(false);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== 'k') return;
      event.preventDefault();
      setOpen(true);
    }
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
  return (
    <>
      <button
        type="button"
        className="search-button row muted"
        aria-keyshortcuts="Control+K"
        onClick={() => setOpen(true)}
      >
        <Search size={14} />
        <span className="line grow">{PROMPT}</span>
        <kbd>Ctrl K</kbd>
      </button>
      {open && (
        <Dialog className="dialog palette" onClose={() => setOpen(false)}>
          <DialogTitle className="sr-only">Search</DialogTitle>
          <Results onClose={() => setOpen(false)} />
        </Dialog>
      )}
    </>
  );
}
