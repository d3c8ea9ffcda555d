import type { ReactNode } from 'react';
import type { Json } from '../../shared/console/rows.ts';
import { Block } from './text.tsx';

const MOST_ROWS = 40;

/** Text is shown bare unless it could be taken for another type, or has spaces that would not show. */
function valueText(value: Json): string {
  const bare =
    typeof value === 'string' &&
    !/^(?:$|[\s"[{]|(?:true|false|null|-?[\d.e+-]+)$)/.test(value) &&
    value === value.trimEnd();
  return bare ? value : JSON.stringify(value, null, 2);
}

/** Every argument, in full. */
export function Arguments({ value }: { value: Json }): ReactNode {
  const entries =
    typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
  if (entries.length === 0 || entries.length > MOST_ROWS) {
    return (
      <div className="card">
        <Block className="mono" text={valueText(value)} />
      </div>
    );
  }
  return (
    <dl className="sheet">
      {entries.map(([name, each]) => (
        <div key={name}>
          <dt>
            <Block className="mono" text={name} />
          </dt>
          <dd>
            <Block className="mono" text={valueText(each)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
