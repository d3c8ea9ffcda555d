import type { ActionInput } from './actions.ts';
import type { Approval, Effect, Json, Operation, OutboxRow, Source, TreeNode } from './rows.ts';

export interface NewSource {
  url: string;
  name?: string;
  token?: string;
  /** Further connection settings of a plain server, and the secrets that go with them. */
  settings?: Record<string, Json>;
  secrets?: Record<string, string>;
}

/** What a page or a command can ask of the engine. */
export interface Calls {
  /** Starts `overview` messages on this link, the first with `reset`. */
  watchOverview: { params: null; result: null };
  /** Starts `tree` messages for one operation, the first with `reset`, in place of any before. */
  watchTree: { params: { operationId: string | null }; result: null };
  /** Paces a large tree to its reader. The caller sends it for each `tree` message. */
  treeSeen: { params: null; result: null };
  /**
   * Records an action and answers once it is on disk; sending follows. The caller makes up the id, so that
   * repeating the call is harmless.
   */
  act: { params: { id: string; action: ActionInput }; result: OutboxRow };
  /** Tries to send a recorded action now, and answers within a bounded time, once the cache shows the result. */
  send: { params: { id: string }; result: OutboxRow };
  withdraw: { params: { id: string }; result: OutboxRow };
  /** Refreshes every source once and sends the outbox. */
  sync: { params: null; result: Source[] };
  /** Reads the whole cache, and throws it away if it is damaged. */
  checkCache: { params: null; result: null };
  addSource: { params: NewSource; result: Source };
  removeSource: { params: { id: string }; result: null };
  watchTask: { params: { sourceId: string; taskId: string }; result: TreeNode };
  demo: { params: { command: 'reset' | 'go-offline' | 'go-online' | 'return-worker' }; result: null };
}
export type CallName = keyof Calls;
export type Params<Name extends CallName> = Calls[Name]['params'];
export type Result<Name extends CallName> = Calls[Name]['result'];

export interface Delta<Row> {
  put: Row[];
  removed: string[];
}

/** Present only when the data folder belongs to a demo. */
export interface DemoState {
  /** The operation that holds the story. */
  operationId: string;
  /** The demo has cut the console's connections. */
  offline: boolean;
  workerCutOff: boolean;
  resetting: boolean;
}

/** Everything outside one tree. A table that did not change is left out. */
export interface OverviewUpdate {
  type: 'overview';
  reset: boolean;
  sources?: Source[];
  /** A stop that is only in the outbox shows here as `stop-queued`. */
  operations?: Delta<Operation>;
  /** Those waiting, and the most recent of the rest. */
  approvals?: Delta<Approval>;
  /** Those unsettled, and the most recent of the rest. */
  effects?: Delta<Effect>;
  outbox?: Delta<OutboxRow>;
  demo?: DemoState | null;
}

/** A large tree arrives in pages. A child can arrive before its parent. */
export interface TreeUpdate {
  type: 'tree';
  operationId: string;
  reset: boolean;
  nodes: Delta<TreeNode>;
  effects: Delta<Effect>;
  /** False until the last page of the first load. */
  complete: boolean;
}

export type ToEngine = { [Name in CallName]: { id: number; call: Name; params: Params<Name> } }[CallName];

export type FromEngine =
  | { type: 'reply'; id: number; result: unknown }
  | { type: 'failure'; id: number; message: string }
  /** Sent by the host. After `up`, watch again: the engine may be another process. */
  | { type: 'link'; state: 'up' | 'down' }
  | OverviewUpdate
  | TreeUpdate;

/** The page's one way to the engine: `window.belay` from the preload in Electron, else a WebSocket. */
export interface Link {
  send(message: ToEngine): void;
  /** Returns a function that ends the subscription. */
  onMessage(listener: (message: FromEngine) => void): () => void;
}
