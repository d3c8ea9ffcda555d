import { expect, test } from 'vitest';
import { withReported } from '../../shared/console/agent-verdict.ts';
import { noCounts } from '../../shared/record/counts.ts';

const counts = (some) => ({ ...noCounts(), ...some });

test('a quarantine is not contained while a plain server’s task below it is unconfirmed', () => {
  const stopped = counts({ nodes: 1, attested: 1 });
  const operations = [{ id: 'op', verdict: 'contained' }];
  const exposure = { verdict: 'contained', active: noCounts(), stopped, operations };
  const withTask = (all) => withReported(exposure, () => ({ stopped: counts(all), verified: { stopped } }));

  expect(withTask({ nodes: 2, attested: 1, credentialsUnmanaged: 1 })).toMatchObject({
    verdict: 'stopping',
    operations: [{ verdict: 'stopping' }],
  });
  expect(withTask({ nodes: 2, attested: 2 })).toMatchObject({ verdict: 'contained', stopped: { nodes: 2 } });
});
