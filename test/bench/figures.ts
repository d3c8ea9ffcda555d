import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, totalmem } from 'node:os';
import { join } from 'node:path';
import { root, runTool, toStandardError } from '../../build/programs.mjs';

const DOCS = join(root, 'docs/performance.md');
/** For ten times the work. The margin is for noise, caches and the collector; quadratic growth would be 100. */
const MOST_GROWTH = 15;

type Unit = 'ms' | '/s' | 'fps' | 'MB' | '%';

const isRate = (unit: Unit) => unit === '/s' || unit === 'fps';

/** `times` is how many times better than the peer Belay should be. */
export function beside(
  name: string,
  unit: Unit,
  belay: number,
  peer: { name: string; value?: number },
  times: number,
) {
  if (!peer.value) return alone(name, unit, belay);
  const ratio = isRate(unit) ? belay / peer.value : peer.value / belay;
  return { table: 'peers', name, unit, belay, peer, ratio, target: times, met: ratio >= times };
}

export function alone(name: string, unit: Unit, belay: number, target?: number) {
  const met = target === undefined ? undefined : isRate(unit) ? belay >= target : belay <= target;
  return { table: 'alone', name, unit, belay, target, met };
}

export function growth(name: string, usual: number, belay: number) {
  const ratio = belay / usual;
  return { table: 'growth', name, unit: 'ms', usual, belay, ratio, met: ratio <= MOST_GROWTH };
}

export const number = (value: number) =>
  value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
const amount = (value, unit) =>
  value === undefined ? '' : `${number(value)}${/^\w/.test(unit) ? ' ' : ''}${unit}`;
const result = ({ met }) => (met === undefined ? '' : met ? 'met' : '**missed**');

const TABLES = {
  peers: {
    Belay: ({ belay, unit }) => amount(belay, unit),
    Peer: ({ peer, unit }) => `${peer.name}: ${amount(peer.value, unit)}`,
    'Times better': ({ ratio }) => number(ratio),
    Target: ({ target }) => number(target),
  },
  alone: {
    Belay: ({ belay, unit }) => amount(belay, unit),
    Target: ({ target, unit }) => amount(target, unit),
  },
  growth: {
    'Usual size': ({ usual }) => amount(usual, 'ms'),
    'Ten times it': ({ belay }) => amount(belay, 'ms'),
    Growth: ({ ratio }) => number(ratio),
  },
};

const line = (cells: string[]) => `| ${cells.join(' | ')} |`;

function heading(table: string) {
  const names = ['Job', 'Figure', ...Object.keys(TABLES[table]), 'Result'];
  return [line(names), line(names.map(() => '---'))];
}

function rows(table: string, figures) {
  const cells = (figure) => Object.values(TABLES[table]).map((cell) => cell(figure));
  return figures
    .filter((figure) => figure.table === table)
    .map((figure) => line([`\`${figure.job}\``, figure.name, ...cells(figure), result(figure)]));
}

export function describeMachine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  const hardware = `${cpus().length} cores of ${cpus()[0].model.trim()}, ${memory}, ${process.platform}`;
  return { date: new Date().toISOString().slice(0, 10), hardware, node: process.version, load: loadavg()[0] };
}

function provenance({ date, hardware, node, load }) {
  return `Measured on ${date} with Node ${node}, on ${hardware}. The load average before the run was ${load.toFixed(1)}.`;
}

export function tables(figures, machine) {
  const filled = Object.keys(TABLES).filter((table) => rows(table, figures).length > 0);
  const parts = filled.map((table) => [...heading(table), ...rows(table, figures)].join('\n'));
  return [...parts, provenance(machine)].join('\n\n');
}

/** The rows of jobs that did not run stay, so that the soak can be added on its own. */
export function writeDocs(figures, machine, order: string[]) {
  const jobOf = (row: string) => /^\| `(\w+)`/.exec(row)?.[1];
  const rank = (row: string) => [...order, 'soak'].indexOf(jobOf(row));
  const fill = (part: string, before: string) => {
    if (part === 'machine') return provenance(machine);
    const kept = before
      .split('\n')
      .filter((row) => jobOf(row) && !figures.some(({ job }) => job === jobOf(row)));
    const all = [...kept, ...rows(part, figures)].sort((one, other) => rank(one) - rank(other));
    return [...heading(part), ...all].join('\n');
  };
  const text = readFileSync(DOCS, 'utf8').replaceAll(
    /(<!-- bench:(\w+) -->)(.*?)(<!-- bench:end -->)/gs,
    (_whole, start, part, before, end) => `${start}\n\n${fill(part, before)}\n\n${end}`,
  );
  writeFileSync(DOCS, text);
  runTool('oxfmt', ['oxfmt', DOCS], toStandardError);
}
