import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import { useRef } from 'react';
import { useVirtualRows } from './virtual-rows.ts';

export interface Column<Row> {
  title: string;
  width?: number | string;
  /** Left out when the table is narrow. */
  optional?: boolean;
  /** The title is for screen readers only. */
  untitled?: boolean;
  /** Shown in place of the title. */
  heading?: ReactNode;
  numeric?: boolean;
  cell: (row: Row) => ReactNode;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  keyOf: (row: Row) => string;
  onPointerMove?: () => void;
}

function Spacer({ height }: { height: number }): ReactNode {
  return (
    height > 0 && (
      <tr className="spacer" aria-hidden>
        <td aria-hidden style={{ height }} />
      </tr>
    )
  );
}

/** Only the rows in view are in the document. */
export function Table<Row>({ label, columns, rows, keyOf, onPointerMove }: Props<Row>): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualRows(scroller, rows.length, 48);
  const drawn = virtual.getVirtualItems();
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- it scrolls, so the keyboard must reach it
    <div ref={scroller} className="table-scroller" role="group" aria-label={label} tabIndex={0}>
      <table className="table" aria-label={label} aria-rowcount={rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ title, width, optional, untitled, heading, numeric }) => (
              <th key={title} scope="col" className={clsx('label', { optional, numeric })} style={{ width }}>
                {heading ?? <span className={clsx(untitled && 'sr-only')}>{title}</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody onPointerMove={onPointerMove}>
          <Spacer height={drawn[0]?.start ?? 0} />
          {drawn.map(({ index }) => {
            const row = rows[index];
            return (
              row && (
                <tr
                  key={keyOf(row)}
                  ref={virtual.measureElement}
                  data-index={index}
                  aria-rowindex={index + 2}
                >
                  {columns.map(({ title, optional, numeric, cell }) => (
                    <td key={title} className={clsx({ optional, numeric })}>
                      {cell(row)}
                    </td>
                  ))}
                </tr>
              )
            );
          })}
          <Spacer height={virtual.getTotalSize() - (drawn.at(-1)?.end ?? 0)} />
        </tbody>
      </table>
    </div>
  );
}
