import { schedule } from '../deadlines.ts';
import type { CredentialEvent, CredentialIssued } from '../events.ts';
import { appended, find } from '../state.ts';
import type { Change, Credential, Operation } from '../state.ts';
import { marksOf, retally, tally } from '../tally.ts';

export function applyCredential(operation: Operation, event: CredentialEvent, at: number): Change[] {
  if (event.type === 'credential-issued') return [issue(operation, event).node];
  const credential = find(operation.credentials, event.credential);
  credential.evidenceAt = at;
  if (event.type === 'revocation-failed') credential.evidence = event.evidence;
  else closeCredential(operation, credential, event.state, event.evidence);
  return [credential.node];
}

function issue(operation: Operation, event: CredentialIssued): Credential {
  const credential: Credential = {
    kind: 'credential',
    id: event.credential,
    node: find(operation.nodes, event.node),
    name: event.name,
    type: event.kind,
    expiresAt: event.expiresAt ?? null,
    closed: null,
    evidence: null,
    evidenceAt: null,
  };
  operation.credentials.set(credential.id, credential);
  credential.node.credentials = appended(credential.node.credentials, credential);
  if (credential.type === 'revocable') operation.toRevoke.add(credential);
  tally(credential.node, marksOf(credential), 1);
  schedule(operation, credential);
  return credential;
}

export function closeCredential(
  operation: Operation,
  credential: Credential,
  state: NonNullable<Credential['closed']>,
  evidence: string,
): void {
  retally(credential, () => (credential.closed = state));
  credential.evidence = evidence;
  operation.toRevoke.delete(credential);
}
