import { headline } from '../approvals/queue.ts';
import type { Route } from '../store/route.ts';
import { SCREEN_NAMES, SCREENS } from '../store/route.ts';
import type { State } from '../store/session.ts';

const MOST_PER_GROUP = 8;
/** Only the start of each text is searched, which bounds the work on a megabyte title. */
const SEARCHED_LENGTH = 500;

export interface Hit {
  route: Route;
  label: string;
  detail: string;
  /** Searched, but not shown. */
  ids?: string;
}

function firstMatches<Row>(rows: Iterable<Row>, words: string[], hitOf: (row: Row) => Hit): Hit[] {
  const hits: Hit[] = [];
  for (const row of rows) {
    const hit = hitOf(row);
    const text =
      `${hit.label.slice(0, SEARCHED_LENGTH)} ${hit.detail.slice(0, SEARCHED_LENGTH)} ${hit.ids ?? ''}`.toLowerCase();
    if (words.every((word) => text.includes(word)) && hits.push(hit) === MOST_PER_GROUP) break;
  }
  return hits;
}

/** Everything that has each word of the query, by group. Tasks are those of the open operation. */
export function search(
  { tree, operations, approvals }: Pick<State, 'tree' | 'operations' | 'approvals'>,
  query: string,
): [group: string, hits: Hit[]][] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const waiting = [...approvals.values()].filter((approval) => approval.state === 'waiting');
  const groups = {
    Operations: firstMatches(operations.values(), words, ({ id, title, agent, owner }) => ({
      route: { screen: 'operations', id },
      label: title,
      detail: owner === null ? agent : `${agent} · ${owner}`,
      ids: id,
    })),
    'Tasks in this operation': firstMatches(
      words.length > 0 && tree ? tree.tasks.values() : [],
      words,
      ({ row }) => ({
        route: { screen: 'operations', id: row.operationId, nodeId: row.id },
        label: row.title,
        detail: row.agent,
        ids: `${row.id} ${row.taskId ?? ''}`,
      }),
    ),
    'Waiting for a person': firstMatches(waiting, words, (approval) => ({
      route: { screen: 'approvals', id: approval.id },
      label: headline(approval),
      detail: approval.agent,
      ids: `${approval.taskId ?? ''} ${approval.question.slice(0, SEARCHED_LENGTH)}`,
    })),
    'Go to': firstMatches(SCREENS, words, (screen) => ({
      route: { screen },
      label: SCREEN_NAMES[screen],
      detail: '',
    })),
  };
  return Object.entries(groups).filter(([, hits]) => hits.length > 0);
}
