import type { Source } from '../../../../shared/console/rows.ts';
import type { Role } from '../../../../shared/protocol/fields.ts';

type Kinds = Source['can'];

const OWNERS: Kinds = ['stop', 'hold', 'release', 'block', 'retry'];
const APPROVERS: Kinds = ['approve', 'reject', 'reply', 'revise', 'note', 'open'];
const COMMANDERS: Kinds = [
  ...APPROVERS,
  ...OWNERS,
  'attest',
  'quarantine',
  'resolve',
  'accept',
  'compensate',
];

/** The role `owner` is shown only operations of its own. */
export const ABILITIES: Record<Role, Pick<Source, 'can' | 'canOwn'>> = {
  owner: { can: ['stop'], canOwn: [] },
  viewer: { can: [], canOwn: OWNERS },
  approver: { can: APPROVERS, canOwn: OWNERS },
  commander: { can: COMMANDERS, canOwn: [] },
  admin: { can: COMMANDERS, canOwn: [] },
};
