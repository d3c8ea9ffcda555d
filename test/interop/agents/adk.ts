import {
  A2AAgentExecutor,
  BaseLlm,
  FunctionTool,
  InMemorySessionService,
  LlmAgent,
  LogLevel,
  RemoteA2AAgent,
  setLogLevel,
} from '@google/adk';
import * as z from 'zod';
import { serveLegacy } from './legacy-server.ts';

setLogLevel(LogLevel.ERROR);

/** Asks to refund the amount in the request, then says that it is done. */
class ScriptedModel extends BaseLlm {
  async *generateContentAsync({ contents }) {
    const parts = contents.flatMap((content) => content.parts);
    const amount = Number(/\d+/.exec(parts.find((part) => part.text).text)?.[0]);
    const answered = parts.some((part) => part.functionResponse);
    const part = answered ? { text: 'Done.' } : { functionCall: { name: 'refund', args: { amount } } };
    yield { content: { role: 'model', parts: [part] } };
  }
}

function serve(agent, allowRemoteToolConfirmation: boolean) {
  const runner = { agent, appName: agent.name, sessionService: new InMemorySessionService() };
  return serveLegacy(
    agent.name,
    new A2AAgentExecutor({ runner, runConfig: { allowRemoteToolConfirmation } }),
  );
}

/** Without `takesRemoteApprovals`, it is configured as ADK's own `toA2a()` does it. */
export async function startAdkAgent({ takesRemoteApprovals = true } = {}) {
  const refunds: number[] = [];
  const refund = new FunctionTool({
    name: 'refund',
    description: 'Refunds an amount.',
    parameters: z.object({ amount: z.number() }),
    requireConfirmation: true,
    execute: ({ amount }) => ({ refunds: refunds.push(amount) }),
  });
  const agent = new LlmAgent({
    name: 'refunder',
    model: new ScriptedModel({ model: 'scripted' }),
    tools: [refund],
  });
  return { ...(await serve(agent, takesRemoteApprovals)), refunds };
}

/** Hands every request to the agent at `childUrl`. */
export async function startAdkParent(childUrl: string) {
  const childTaskIds = new Set<string>();
  const agent = new RemoteA2AAgent({
    name: 'front_desk',
    agentCard: childUrl,
    afterRequestCallbacks: [(_context, event) => void childTaskIds.add(event.taskId ?? event.id)],
  });
  return { ...(await serve(agent, true)), childTaskIds };
}
