import * as z from 'zod';
import { Refusal } from '../../../shared/record/refusal.ts';

export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  const [issue] = error.issues;
  const path = [
    ...(issue?.path ?? []),
    ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []),
  ];
  const field = z.core.toDotPath(path).slice(0, 200);
  throw new Refusal('invalid_request', `${field || 'The body'}: ${issue?.message.slice(0, 300)}`, { field });
}
