import express from 'express';
import * as z from 'zod';
import { listen } from './legacy-server.ts';

/** Asks to refund the amount in the request, then says that it is done. */
function script({ prompt }) {
  const amount = Number(/\d+/.exec(JSON.stringify(prompt.find(({ role }) => role === 'user').content))?.[0]);
  const answered = prompt.some(({ role }) => role === 'tool');
  const call = {
    type: 'tool-call',
    toolCallId: crypto.randomUUID(),
    toolName: 'refund',
    input: JSON.stringify({ amount }),
  };
  return {
    content: [answered ? { type: 'text', text: 'Done.' } : call],
    finishReason: answered ? 'stop' : 'tool-calls',
    usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 },
    warnings: [],
  };
}

export async function startMastraAgent(server = {}) {
  // Mastra reads these when it loads.
  Object.assign(process.env, { MASTRA_TELEMETRY_DISABLED: '1', MASTRA_OFFLINE: '1' });
  const { Mastra } = await import('@mastra/core');
  const { Agent } = await import('@mastra/core/agent');
  const { InMemoryStore } = await import('@mastra/core/storage');
  const { createTool } = await import('@mastra/core/tools');
  const { MastraServer } = await import('@mastra/express');
  const { InMemoryTaskStore } = await import('@mastra/server/a2a/store');

  const refunds: number[] = [];
  const refund = createTool({
    id: 'refund',
    description: 'Refunds an amount.',
    inputSchema: z.object({ amount: z.number() }),
    requireApproval: true,
    execute: async ({ amount }) => ({ refunds: refunds.push(amount) }),
  });
  const model = {
    specificationVersion: 'v2',
    provider: 'scripted',
    modelId: 'scripted',
    supportedUrls: {},
    doGenerate: async (call) => script(call),
    doStream: () => Promise.reject(new Error('The scripted model does not stream.')),
  };
  const refunder = new Agent({
    id: 'refunder',
    name: 'refunder',
    instructions: 'Refund.',
    model,
    tools: { refund },
  });
  const mastra = new Mastra({ agents: { refunder }, storage: new InMemoryStore(), logger: false, server });
  const taskStore = new InMemoryTaskStore();
  const app = express().use(express.json());
  await new MastraServer({ app, mastra, taskStore }).init();
  const origin = await listen(app);
  const url = `${origin}/api/a2a/refunder`;
  return {
    url,
    cardUrl: `${origin}/api/.well-known/refunder/agent-card.json`,
    refunds,
    read: (taskId: string) => taskStore.load({ agentId: 'refunder', taskId }),
    /** Begins a task as another client would, and returns it once it has parked. */
    async ask(text: string) {
      const message = {
        kind: 'message',
        messageId: crypto.randomUUID(),
        role: 'user',
        parts: [{ kind: 'text', text }],
      };
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'message/send', params: { message } });
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body,
      });
      return (await response.json()).result;
    },
  };
}
