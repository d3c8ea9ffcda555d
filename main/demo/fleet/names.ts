/** Believable names for simulated work. Each is a function of a number, so that every run has the same. */

const JOBS = [
  { title: 'Invoice matching', agent: 'invoice-matcher', owner: 'finance', part: 'Match invoice' },
  { title: 'Contract review', agent: 'contract-reader', owner: 'legal', part: 'Read contract' },
  { title: 'Ticket triage', agent: 'ticket-triager', owner: 'support', part: 'Triage ticket' },
  { title: 'Dependency audit', agent: 'code-scanner', owner: 'platform', part: 'Scan repository' },
  { title: 'Lead enrichment', agent: 'lead-researcher', owner: 'sales', part: 'Research account' },
  { title: 'Access review', agent: 'access-reviewer', owner: 'security', part: 'Review account' },
  { title: 'Catalogue translation', agent: 'translator', owner: 'marketing', part: 'Translate page' },
  { title: 'Expense check', agent: 'expense-checker', owner: 'finance', part: 'Check claim' },
  { title: 'Stock forecast', agent: 'forecaster', owner: 'logistics', part: 'Forecast item' },
  { title: 'Log analysis', agent: 'log-analyst', owner: 'platform', part: 'Analyse shard' },
  { title: 'Supplier screening', agent: 'screener', owner: 'procurement', part: 'Screen supplier' },
] as const;
const REGIONS = ['Nordics', 'Iberia', 'Benelux', 'Canada', 'US East', 'US West', 'Japan'];
const HELPERS = ['planner', 'retriever', 'extractor', 'summariser', 'indexer'];

export const AGENTS = [...JOBS.map(({ agent }) => agent), ...HELPERS];

export interface Job {
  title: string;
  agent: string;
  owner: string;
  /** What its tasks are called, before their numbers. */
  part: string;
}

export const BIG_JOB: Job = {
  title: 'Archive re-indexing',
  agent: 'planner',
  owner: 'records@example.com',
  part: 'Index folder',
};

export function jobOf(index: number): Job {
  const job = pick(JOBS, index);
  const week = 1 + Math.floor(index / (JOBS.length * REGIONS.length));
  const title = `${job.title}, ${pick(REGIONS, index)}, week ${week}`;
  return { ...job, title, owner: `${job.owner}@example.com` };
}

export function helperOf(index: number): string {
  return pick(HELPERS, index);
}

function pick<Item>(items: readonly Item[], index: number): Item {
  return items[index % items.length] as Item;
}
