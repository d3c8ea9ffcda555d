import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';

const ROWS_AT_ONCE = 1000;

/** A reply with the rows of a whole tree. */
interface TreeReply {
  nodes: object[];
  effects: object[];
}

/** Writing 100,000 rows as JSON takes half a second, which no stop should wait for. So it is done in parts. */
export function sendTree(reply: FastifyReply, tree: TreeReply): FastifyReply {
  const small = tree.nodes.length + tree.effects.length <= ROWS_AT_ONCE;
  return reply
    .type('application/json')
    .send(small ? tree : Readable.from(partsOf(tree), { objectMode: false }));
}

async function* partsOf({ nodes, effects, ...summary }: TreeReply): AsyncGenerator<string> {
  yield JSON.stringify(summary).slice(0, -1);
  for (const [name, rows] of Object.entries({ nodes, effects })) {
    yield `,"${name}":[`;
    for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
      yield (start > 0 ? ',' : '') + JSON.stringify(rows.slice(start, start + ROWS_AT_ONCE)).slice(1, -1);
      await setImmediate();
    }
    yield ']';
  }
  yield '}';
}
