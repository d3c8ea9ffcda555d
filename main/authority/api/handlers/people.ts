import { Refusal } from '../../../../shared/record/refusal.ts';
import { randomId } from '../../ids.ts';
import type { Handlers } from '../handler.ts';

export const peopleHandlers: Handlers<'me' | 'addUser' | 'listUsers' | 'removeUser'> = {
  me: async ({ authorityId }, { caller }) => ({
    name: caller.name,
    role: caller.role,
    groups: caller.groups,
    authorityId,
  }),

  async addUser({ ledger, keys }, { body, caller, retry }) {
    const keyId = await ledger.write({
      needs: [],
      retry,
      run(transaction) {
        if (transaction.directory.user(body.name)) {
          throw new Refusal('conflict', `${body.name} already exists.`, { field: 'name' });
        }
        const user = { ...body, keyId: randomId() };
        transaction.appendToDirectory({ type: 'user-set', by: caller.name, ...user });
        return user.keyId;
      },
    });
    return { ...body, token: keys.mint('user', keyId) };
  },

  listUsers: ({ ledger }) =>
    ledger.look(() =>
      [...ledger.directory.users.values()].map(({ name, role, groups }) => ({ name, role, groups })),
    ),

  removeUser: ({ ledger }, { id, caller, retry }) =>
    ledger.write({
      needs: [],
      urgent: true,
      retry,
      run(transaction) {
        const user = transaction.directory.user(id);
        if (!user) throw new Refusal('not_found', `No user is named ${id}.`);
        if (user.name === caller.name) throw new Refusal('conflict', 'Another admin must remove you.');
        transaction.appendToDirectory({ type: 'user-removed', by: caller.name, name: user.name });
        return {};
      },
    }),
};
