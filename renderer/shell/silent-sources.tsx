import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount } from '../../shared/console/wording.ts';
import { useConsole } from '../store/hooks.ts';
import type { Screen } from '../store/route.ts';
import { Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';

/** Where a quiet list could be taken for a quiet fleet. Deciding approvals offline is ordinary work. */
const WATCHING: Screen[] = ['operations', 'incidents', 'effects', 'agents'];

export function SilentSources(): ReactNode {
  const watching = useConsole(({ link, route }) => link === 'up' && WATCHING.includes(route.screen));
  const [first, ...rest] = useConsole((state) => state.sources).filter(
    ({ health }) => health !== 'live' && health !== 'connecting',
  );
  if (!watching || !first) return null;
  return (
    <div className="banner row tone-warn" role="alert">
      <TriangleAlert size={16} />
      <strong className="fixed">
        {rest.length > 0 ? `${formatCount(rest.length + 1)} sources are` : 'A source is'} silent
      </strong>
      <Line text={[first, ...rest].map(({ name }) => name).join(', ')} />
      <span className="fixed">
        {rest.length === 0 && first.freshAt !== null && (
          <>
            · last heard at <Time at={first.freshAt} />{' '}
          </>
        )}
        · work there may be carrying on unseen
      </span>
      <span className="grow" />
      <a className="link fixed" href="#/sources">
        See why
      </a>
    </div>
  );
}
