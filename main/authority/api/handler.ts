import type { BearerOf, Body, CallName, Reply } from '../../../shared/protocol/routes.ts';
import type { Retry } from '../ledger/write.ts';
import type { Services } from '../services.ts';
import type { Caller } from './authenticate.ts';

export interface Call<Name extends CallName> {
  /** The `:id` in the path. It says what is meant, and never who may do it. */
  id: string;
  body: Body<Name>;
  caller: Caller<BearerOf<Name>>;
  retry: Retry | undefined;
}

export type Handlers<Names extends CallName> = {
  [Name in Names]: (services: Services, call: Call<Name>) => Promise<Reply<Name>>;
};
