import { serveLegacy } from './legacy-server.ts';

function update(taskId: string, contextId: string, state: string, text: string) {
  const message = {
    kind: 'message',
    messageId: crypto.randomUUID(),
    role: 'agent',
    parts: [{ kind: 'text', text }],
  };
  const status = { state, message, timestamp: new Date().toISOString() };
  return { kind: 'status-update', taskId, contextId, status, final: true };
}

/** Parks each new task with a question, and completes it on any answer. */
export async function startLegacyAgent(transport: string) {
  const answers: { taskId: string; text: string }[] = [];
  const executor = {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      if (task) {
        answers.push({ taskId, text: userMessage.parts[0].text });
        bus.publish(update(taskId, contextId, 'completed', 'Done.'));
      } else {
        bus.publish({
          kind: 'task',
          id: taskId,
          contextId,
          status: { state: 'submitted' },
          history: [userMessage],
        });
        bus.publish(update(taskId, contextId, 'input-required', `${userMessage.parts[0].text}?`));
      }
      bus.finished();
    },
    async cancelTask(taskId, bus) {
      bus.publish(update(taskId, '', 'canceled', 'Canceled.'));
      bus.finished();
    },
  };
  return { ...(await serveLegacy('legacy', executor, transport)), answers };
}
