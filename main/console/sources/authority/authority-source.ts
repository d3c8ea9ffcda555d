import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Action } from '../../../../shared/console/actions.ts';
import type { Source as SourceRow } from '../../../../shared/console/rows.ts';
import type { Role } from '../../../../shared/protocol/fields.ts';
import type { Reply } from '../../../../shared/protocol/routes.ts';
import { routes } from '../../../../shared/protocol/routes.ts';
import type { Changes } from '../../../../shared/protocol/rows.ts';
import { changes } from '../../../../shared/protocol/rows.ts';
import { AuthorityClient, AuthorityRefusal } from '../../../client/authority-client.ts';
import { messageOf } from '../../errors.ts';
import type { Batch, Delivery, Outcome, Source, SourceContext } from '../source.ts';
import { SourceTrouble } from '../source.ts';
import { decide } from './decide.ts';
import { outcomeOfRefusal, perform } from './perform.ts';

const DECISIONS = ['approve', 'reject', 'reply'] as const;
/** Anyone may do these to an operation that they own. */
const OWNERS = ['stop', 'hold', 'release', 'block'] as const;
const COMMANDS = [
  ...DECISIONS,
  ...OWNERS,
  'attest',
  'quarantine',
  'resolve',
  'accept',
  'compensate',
] as const;
const ACTIONS: Record<Role, readonly Action['kind'][]> = {
  owner: OWNERS,
  viewer: OWNERS,
  approver: [...DECISIONS, ...OWNERS],
  commander: COMMANDS,
  admin: COMMANDS,
};

function toBatch({ reset, operations, requests, effects, nodes, remaining, cursor }: Changes): Batch {
  return {
    reset,
    effects,
    nodes,
    remaining,
    cursor,
    operations: operations.map((row) => ({ ...row, level: 'guarded' })),
    approvals: requests.map((row) => ({ ...row, level: 'guarded' })),
    current: remaining === 0,
  };
}

function troubleOf(error: unknown, url: string): SourceTrouble {
  if (error instanceof AuthorityRefusal) {
    return error.problem.code === 'unauthenticated'
      ? new SourceTrouble(
          'signed-out',
          'The token is no longer accepted. Add this source again with a new one.',
        )
      : new SourceTrouble('failing', error.message);
  }
  if (error instanceof SyntaxError || (error instanceof Error && error.name === 'ZodError')) {
    return new SourceTrouble(
      'failing',
      'Its answer cannot be read. Check that it runs the same version of Belay.',
    );
  }
  return new SourceTrouble('offline', `Cannot reach ${url}: ${messageOf(error)}`);
}

export class AuthoritySource implements Source {
  readonly #context: SourceContext;
  readonly #client: AuthorityClient;
  readonly #bearer: string;
  /** The id of the authority, while its feed is open. */
  #following: string | undefined;

  constructor(context: SourceContext) {
    this.#context = context;
    this.#client = new AuthorityClient(context.url);
    this.#bearer = context.secrets.token ?? '';
  }

  async sync(signal: AbortSignal): Promise<void> {
    try {
      const { name, role, authorityId } = await this.#identify(signal);
      this.#context.publish({ identity: { name, role } });
      this.#following = authorityId;
      const options = { bearer: this.#bearer, cursor: this.#context.cursor(), signal };
      for await (const message of this.#client.follow('changes', options)) {
        signal.throwIfAborted();
        this.#context.publish(toBatch(changes.parse(message)));
        // Pages that have already arrived would otherwise follow one another, and keep a stop waiting.
        await nextTurn();
      }
      throw new Error('it closed the connection');
    } catch (error) {
      throw troubleOf(error, this.#context.url);
    } finally {
      this.#following = undefined;
    }
  }

  /** The row's id is the idempotency key, so a row in doubt is simply sent again. */
  async deliver({ row }: Delivery, signal: AbortSignal): Promise<Outcome> {
    let authorityId: string;
    try {
      // A read that fails leaves no doubt, so an action taken offline can still be withdrawn.
      authorityId = this.#following ?? (await this.#identify(signal)).authorityId;
    } catch (error) {
      return { state: 'queued', detail: troubleOf(error, this.#context.url).message };
    }
    const options = { bearer: this.#bearer, idempotencyKey: row.id, signal };
    const signing = {
      deviceKey: this.#context.secrets.deviceKey ?? '',
      authorityId,
      decidedAt: row.createdAt,
    };
    try {
      return 'requestId' in row.action
        ? await decide(this.#client, row.action, signing, options)
        : await perform(this.#client, row.action, options);
    } catch (error) {
      if (error instanceof AuthorityRefusal) return outcomeOfRefusal(error.problem);
      throw error;
    }
  }

  capabilities(identity: SourceRow['identity']): Action['kind'][] {
    return [...ACTIONS[identity?.role ?? 'viewer']];
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #identify(signal: AbortSignal): Promise<Reply<'me'>> {
    const me = await this.#client.call('me', undefined, { bearer: this.#bearer, signal });
    return routes.me.reply.parse(me);
  }
}
