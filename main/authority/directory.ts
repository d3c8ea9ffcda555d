import type { Role, StandingPolicy } from '../../shared/protocol/fields.ts';
import { Refusal } from '../../shared/record/refusal.ts';
import type { Act } from '../../shared/record/state.ts';
import type { DevicePublicKey } from '../../shared/protocol/decisions.ts';
import { find } from '../../shared/record/state.ts';

/** Who is known to the authority. It has a hash-chained stream of its own, beside the operations'. */
export const DIRECTORY_STREAM = 'directory';

/** `keyId` is the subject of a token. The first admin's token is chosen outside, so its MAC stands there. */
export interface User {
  name: string;
  role: Role;
  groups: string[];
  keyId: string;
}

/** `id` is the thumbprint of its key. */
export interface Device {
  id: string;
  user: string;
  name: string;
  publicKey: DevicePublicKey;
  enrolledAt: number;
  revoked: Act | null;
}

export interface Agent {
  name: string;
  keyId: string;
  url: string | null;
  policy: StandingPolicy | null;
  quarantine: (Act & { since: number }) | null;
}

export type DirectoryEvent = { by: string } & (
  | ({ type: 'user-set' } & User)
  | { type: 'user-removed'; name: string }
  | ({ type: 'device-enrolled' } & Pick<Device, 'id' | 'name' | 'publicKey'>)
  | { type: 'device-revoked'; id: string; reason: string }
  | ({ type: 'agent-added' } & Omit<Agent, 'quarantine'>)
  | ({ type: 'agent-updated' } & Pick<Agent, 'name' | 'url' | 'policy'>)
  | { type: 'agent-quarantined'; name: string; reason: string; since: number }
  | { type: 'agent-reinstated'; name: string; reason: string; keyId: string }
);

export class Directory {
  /** By name in lower case, since people type addresses in either. */
  readonly users = new Map<string, User>();
  readonly agents = new Map<string, Agent>();
  readonly devices = new Map<string, Device>();
  readonly usersByKey = new Map<string, User>();
  readonly agentsByKey = new Map<string, Agent>();

  user(name: string): User | undefined {
    return this.users.get(name.toLowerCase());
  }

  agent(name: string): Agent {
    const agent = this.agents.get(name);
    if (agent) return agent;
    throw new Refusal('unknown_agent', `No agent is named ${name}. Register it with belay agents add.`, {
      field: 'agent',
    });
  }

  /** An agent that may be given work. */
  trustedAgent(name: string): Agent {
    const agent = this.agent(name);
    if (agent.quarantine)
      throw new Refusal('quarantined', `${name} is quarantined: ${agent.quarantine.reason}`);
    return agent;
  }

  apply(event: DirectoryEvent, at: number): void {
    switch (event.type) {
      case 'user-set':
        this.#removeUser(event.name);
        return this.#addUser({
          name: event.name,
          role: event.role,
          groups: event.groups,
          keyId: event.keyId,
        });
      case 'user-removed':
        // Or a later user of the same name would inherit them.
        for (const device of this.devices.values()) {
          if (device.user === event.name)
            device.revoked ??= { by: event.by, reason: 'Its user was removed.', at };
        }
        return this.#removeUser(event.name);
      case 'device-enrolled': {
        const { id, name, publicKey, by: user } = event;
        return void this.devices.set(id, { id, user, name, publicKey, enrolledAt: at, revoked: null });
      }
      case 'device-revoked':
        return void (find(this.devices, event.id).revoked = { by: event.by, reason: event.reason, at });
      case 'agent-added':
        return this.#putAgent({
          name: event.name,
          keyId: event.keyId,
          url: event.url,
          policy: event.policy,
          quarantine: null,
        });
      case 'agent-updated':
        return this.#putAgent({ ...this.agent(event.name), url: event.url, policy: event.policy });
      case 'agent-quarantined': {
        const quarantine = { by: event.by, reason: event.reason, since: event.since, at };
        return this.#putAgent({ ...this.agent(event.name), quarantine });
      }
      case 'agent-reinstated':
        this.agentsByKey.delete(this.agent(event.name).keyId);
        return this.#putAgent({ ...this.agent(event.name), keyId: event.keyId, quarantine: null });
    }
  }

  #addUser(user: User): void {
    this.users.set(user.name.toLowerCase(), user);
    this.usersByKey.set(user.keyId, user);
  }

  #removeUser(name: string): void {
    this.usersByKey.delete(this.user(name)?.keyId ?? '');
    this.users.delete(name.toLowerCase());
  }

  #putAgent(agent: Agent): void {
    this.agents.set(agent.name, agent);
    this.agentsByKey.set(agent.keyId, agent);
  }
}
