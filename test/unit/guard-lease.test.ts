import { expect, test } from 'vitest';
import { Lease } from '../../main/guard/core/lease.ts';

const at = (wall: number, steady = wall) => ({ wall, steady });
const leaseOf30Seconds = () =>
  new Lease({ id: 'n', token: 't', operationId: 'n', scopes: [], expiresAt: 0, leaseSeconds: 30 }, at(0));

test('a lease runs from when its renewal was sent, and a late reply to an older one does not shorten it', () => {
  const lease = leaseOf30Seconds();
  lease.renewed(at(20_000));
  lease.renewed(at(10_000));
  expect(lease.isLive(at(49_000))).toBe(true);
  expect(lease.isLive(at(50_000))).toBe(false);
});

test.each([
  ['the machine slept', at(31_000, 1000)],
  ['the wall clock was set back', at(-3_600_000, 31_000)],
])('it lapses when %s, and never revives', (_, later) => {
  const lease = leaseOf30Seconds();
  expect(lease.isLive(later)).toBe(false);
  lease.renewed(later);
  expect(lease.isLive(later)).toBe(false);
  expect(lease.signal.reason).toMatchObject({ code: 'lease_lapsed' });
});
