/** One entry of one stream, as stored. `position` counts all entries of all streams, in commit order. */
export interface StoredEntry {
  position: number;
  stream: string;
  seq: number;
  /** The exact text that was hashed. */
  link: string;
  erasable: string | null;
  hash: string;
}

/** What is known of an operation without reading its log. */
export interface Listing {
  id: string;
  position: number;
  updatedAt: number;
  /** When it next needs to be in memory: 0 while it has open work, null for never. */
  wakeAt: number | null;
}

/** `reply`: by idempotency key. `task`: a node, by agent and task id. `secret`: encrypted, by credential. */
export type LookupKind = 'reply' | 'task' | 'secret' | 'setting';

export interface Lookup {
  kind: LookupKind;
  key: string;
  /** Null deletes it. */
  value: string | null;
}

export interface Commit {
  entries: StoredEntry[];
  listings: Listing[];
  lookups: Lookup[];
  holders: { agent: string; operationId: string }[];
}

/** All that the authority needs of a database. It holds no rules. */
export interface Store {
  /** All or nothing, and durable by the time it resolves. */
  append(commit: Commit): Promise<void>;
  read(stream: string): Promise<StoredEntry[]>;
  /** Entries of every stream after a position, in order. */
  follow(after: number, limit: number): Promise<StoredEntry[]>;
  last(): Promise<StoredEntry | undefined>;
  lookup(kind: LookupKind, key: string): Promise<string | undefined>;
  /** Operations changed after a position, the latest first. */
  changedAfter(position: number): Promise<string[]>;
  dueBy(time: number): Promise<string[]>;
  /** Operations in which the agent has a node, and that changed at or after a time. */
  heldBy(agent: string, since: number): Promise<string[]>;
  close(): Promise<void>;
}
