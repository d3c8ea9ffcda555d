import type { Schema } from '@cfworker/json-schema';
import { Validator } from '@cfworker/json-schema';

const MOST_FAULTS = 10;

function faultsOf(schema: Schema, value: unknown): string[] {
  const { errors } = new Validator(schema, '2020-12', false).validate(value);
  // An error comes with one for each keyword above it, which say nothing more.
  const causes = errors.filter(
    ({ keywordLocation }, index) => !errors[index + 1]?.keywordLocation.startsWith(`${keywordLocation}/`),
  );
  return causes.slice(0, MOST_FAULTS).map(({ instanceLocation, error }) => {
    const member = decodeURI(instanceLocation.slice('#/'.length));
    return member ? `${member}: ${error}` : error;
  });
}

addEventListener('message', ({ data }: MessageEvent<{ schema: Schema; value: unknown }>) => {
  try {
    postMessage(faultsOf(data.schema, data.value));
  } catch {
    // A broken schema, one that loops, or one that refers to another, which is never fetched.
    postMessage(null);
  }
});
