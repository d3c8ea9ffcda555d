import {
  ClientCallContext,
  ClientCallContextKey,
  ServiceParameters,
  withA2AExtensions,
} from '@a2a-js/sdk/client';
import type { CallInterceptor, RequestOptions } from '@a2a-js/sdk/client';
import { GRANT_HEADER } from '../../../shared/protocol/control.ts';
import { GuardError } from '../core/errors.ts';
import type { Delegation, Run } from '../core/run.ts';
import { declaredAgent, EXTENSION_URI } from './extension.ts';

const GRANT = new ClientCallContextKey<{ agent: string; grant: string }>('Belay grant');

/** Records a child of `run`, and returns the options for the one `sendMessage` that starts it. */
export async function delegation(run: Run, child: Delegation): Promise<RequestOptions> {
  const { grant } = await run.delegate(child);
  const serviceParameters = run.traceparent ? { traceparent: run.traceparent } : undefined;
  return {
    serviceParameters,
    signal: run.signal,
    context: ClientCallContext.create(GRANT.set({ agent: child.agent, grant })),
  };
}

/** Puts a delegation's grant in its header, and only for the agent that it was made for. */
export const grantInterceptor: CallInterceptor = {
  async before({ input, agentCard, options }) {
    const made = options?.context && GRANT.get(options.context);
    if (!options || !made || (input?.method !== 'sendMessage' && input?.method !== 'sendMessageStream'))
      return;
    if (declaredAgent(agentCard) !== made.agent) {
      const problem = `The grant is for ${made.agent}, but the card of ${agentCard.name} does not declare that agent.`;
      throw new GuardError('mismatch', `${problem} Nothing was sent.`);
    }
    const parameters = ServiceParameters.createFrom(
      options.serviceParameters,
      withA2AExtensions(EXTENSION_URI),
    );
    options.serviceParameters = { ...parameters, [GRANT_HEADER]: made.grant };
  },
  async after() {},
};
