import type { RefusalCode } from '../../../shared/record/refusal.ts';

/** The authority's refusal codes, and the two reasons that arise in this process. */
export type GuardCode = RefusalCode | 'unreachable' | 'closed';

/** Why something may not run. It is also the `reason` of an aborted run's signal. */
export class GuardError extends Error {
  override readonly name: string = 'GuardError';
  readonly code: GuardCode;
  /** Nothing was consumed, and the same call can succeed later. */
  readonly retryable: boolean;

  constructor(code: GuardCode, message: string, retryable = false) {
    super(message);
    this.code = code;
    this.retryable = retryable;
  }
}

/** Thrown by `run.effect` to leave the executor. The guard catches it and parks the task. */
export class AwaitingApproval extends GuardError {
  override readonly name = 'AwaitingApproval';
  readonly requestId: string;

  constructor(requestId: string, message: string) {
    super('awaiting_approval', message);
    this.requestId = requestId;
  }
}

/** Throw this from an effect's work when it certainly did not happen. Any other error means `unknown`. */
export class EffectFailed extends Error {
  override readonly name = 'EffectFailed';
}

export function hasCode(error: unknown, ...codes: GuardCode[]): error is GuardError {
  return error instanceof GuardError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
