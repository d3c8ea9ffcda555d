import * as z from 'zod';
import { action } from '../../../shared/console/actions.ts';
import type { CallName, Result } from '../../../shared/console/contract.ts';
import { id, json } from '../../../shared/protocol/fields.ts';
import type { Engine } from '../engine.ts';
import type { Updates } from './updates.ts';

type Handler<Answer> = (params: unknown) => Answer | Promise<Answer>;
export type Handlers = { [Name in CallName]: Handler<Result<Name> extends null ? void : Result<Name>> };

const nothing = z.null();
const byId = z.object({ id });
/** It goes into an HTTP header, and the engine adds `/…` to it for a stop that spans sources. */
const actionId = z
  .string()
  .regex(/^[\w.:-]{1,128}$/, 'must be 1 to 128 letters, digits, dots, colons or dashes');

const newSource = z.object({
  url: z.string().max(2048),
  name: z.string().max(200).optional(),
  token: z.string().max(16_384).optional(),
  settings: z.record(id, json).optional(),
  secrets: z.record(id, z.string().max(65_536)).optional(),
});

function checked<Schema extends z.ZodType, Answer>(
  schema: Schema,
  handle: (params: z.output<Schema>) => Answer | Promise<Answer>,
): Handler<Answer> {
  return (params) => {
    const parsed = schema.safeParse(params);
    if (parsed.success) return handle(parsed.data);
    const faults = parsed.error.issues
      .slice(0, 3)
      .map(({ path, message }) => `${String(path.at(-1) ?? 'params')}: ${message}`);
    throw new Error(`Not valid. ${faults.join('; ')}.`);
  };
}

/** The contract's calls for one link, each behind the schema of its parameters. */
export function handlersFor(engine: Engine, updates: Updates): Handlers {
  return {
    watchOverview: checked(nothing, () => updates.watchOverview()),
    watchTree: checked(z.object({ operationId: id.nullable() }), (params) =>
      updates.watchTree(params.operationId),
    ),
    treeSeen: checked(nothing, () => updates.treeSeen()),
    act: checked(z.object({ id: actionId, action }), (params) => engine.act(params.id, params.action)),
    send: checked(byId, (params) => engine.send(params.id)),
    withdraw: checked(byId, (params) => engine.withdraw(params.id)),
    sync: checked(nothing, () => engine.sync()),
    checkCache: checked(nothing, () => engine.checkCache()),
    addSource: checked(newSource, (params) => engine.addSource(params)),
    removeSource: checked(byId, (params) => engine.sources.remove(params.id)),
    watchTask: checked(z.object({ sourceId: id, taskId: z.string().trim().pipe(id) }), (params) =>
      engine.watchTask(params.sourceId, params.taskId),
    ),
    demo: checked(
      z.object({ command: z.enum(['reset', 'go-offline', 'go-online', 'return-worker']) }),
      (params) => engine.demo.command(params.command),
    ),
  };
}
