import type { ReactNode } from 'react';
import { useRef } from 'react';
import { useConsole, useSession } from '../store/hooks.ts';
import { Button } from './button.tsx';
import { useCommand } from './command.ts';
import { Empty } from './empty.tsx';
import type { Option } from './select.tsx';
import { Select } from './select.tsx';

/** Filters live in the address, so that a link, a reload and Back all keep them. */
function useFilter(name: string): [value: string, set: (value: string) => void] {
  const session = useSession();
  const route = useConsole((state) => state.route);
  return [
    route.query?.[name] ?? '',
    (value) => session.navigate({ ...route, query: { ...route.query, [name]: value } }, 'replace'),
  ];
}

export function TextFilter({ label }: { label: string }): ReactNode {
  const [value, set] = useFilter('text');
  const input = useRef<HTMLInputElement>(null);
  useCommand({ name: label, key: '/', run: () => input.current?.select() });
  return (
    <input
      ref={input}
      type="search"
      className="input"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={(event) => set(event.target.value)}
    />
  );
}

export function ChoiceFilter({ name, options }: { name: string; options: readonly Option[] }): ReactNode {
  const [value, set] = useFilter(name);
  // A link can name something that has since gone; the filter must still show that it is on.
  const gone: Option[] = value === '' || options.some(([each]) => each === value) ? [] : [[value, value]];
  return (
    <Select
      aria-label={`Filter by ${name}`}
      data-set={value !== ''}
      options={[['', `Any ${name}`], ...options, ...gone]}
      value={value}
      onChange={(event) => set(event.target.value)}
    />
  );
}

export function SourceFilter(): ReactNode {
  const sources = useConsole((state) => state.sources);
  return <ChoiceFilter name="source" options={sources.map(({ id, name }) => [id, name])} />;
}

export function NoMatches({ what }: { what: string }): ReactNode {
  const session = useSession();
  const screen = useConsole((state) => state.route.screen);
  return (
    <Empty
      title={`No ${what} match`}
      action={<Button onPress={() => session.navigate({ screen }, 'replace')}>Clear the filters</Button>}
    >
      The filters above hide all of them.
    </Empty>
  );
}
