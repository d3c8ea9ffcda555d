/** A new operation whose agent wants to pay, and asks first. */
export async function askToPay(
  authority,
  question: string,
  { scope = 'pay:small', owner, deadlineSeconds, args = { amount: 100 }, transcript } = {},
) {
  const root = await authority.begin({
    title: 'Supplier run',
    agent: 'payments',
    owner,
    taskId: crypto.randomUUID(),
    ttlSeconds: 86_400,
  });
  if (transcript) await authority.call('putTranscript', root.token, transcript);
  const approval = { question, deadlineSeconds };
  const effect = await authority.call('declareEffect', root.token, {
    action: 'payments.transfer',
    scope,
    args,
    approval,
  });
  return { root, id: effect.requestId, read: () => authority.request(effect.requestId) };
}
