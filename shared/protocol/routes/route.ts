import * as z from 'zod';
import type { Role } from '../fields.ts';

/** Who may call a route. A role admits itself and the roles above it. */
export type Bearer = 'anyone' | Role | 'commander-or-owner' | 'agent' | 'claim' | 'ticket';

export interface Route {
  method: 'GET' | 'POST';
  /** `:id` stands for one path segment. */
  path: string;
  bearer: Bearer;
  body?: z.ZodType;
  /** For a stream of server-sent events, the data of each event. */
  reply: z.ZodType;
  stream?: true;
  /** A POST that changes nothing, so it can always be repeated. */
  readOnly?: true;
  /** The role `owner` may call it too, with an `:id` in an operation of their own. */
  forOwners?: true;
}

export function post<Who extends Bearer, Body extends z.ZodRawShape, Reply extends z.ZodType>(
  path: string,
  bearer: Who,
  body: Body,
  reply: Reply,
) {
  return { method: 'POST', path, bearer, body: z.strictObject(body), reply } as const;
}

export function get<Who extends Bearer, Reply extends z.ZodType>(path: string, bearer: Who, reply: Reply) {
  return { method: 'GET', path, bearer, reply } as const;
}

export function stream<Who extends Bearer, Reply extends z.ZodType>(path: string, bearer: Who, reply: Reply) {
  return { ...get(path, bearer, reply), stream: true } as const;
}

export function readOnly<Base extends Route>(route: Base) {
  return { ...route, readOnly: true } as const;
}

export function forOwners<Base extends Route>(route: Base) {
  return { ...route, forOwners: true } as const;
}
