import { readReport } from '../../main/audit/read-report.ts';
import { FORMATS, renderReport } from '../../main/audit/render.ts';
import { makeReport } from '../../main/audit/report.ts';
import { verifyReport } from '../../main/audit/verify-report.ts';
import { OPERATION, PIN, START, stoppedTree } from '../support/signed-record.ts';

const CASES = [
  ['wide', { operation: OPERATION }],
  ['deep', { operation: OPERATION }],
  ['wide', { agent: 'fetcher', since: 0 }],
];

async function measure(nodes, shape, subject) {
  const row = { nodes, shape, subject: Object.keys(subject)[0] };
  async function timed(name, work) {
    const began = performance.now();
    const result = await work();
    row[`${name} ms`] = Math.round(performance.now() - began);
    return result;
  }
  const authority = { pin: PIN, records: [await stoppedTree(nodes, shape)], access: [] };
  const report = await timed('make', () =>
    makeReport({ subject, madeAt: START, authority, observed: [], actions: [] }),
  );
  for (const format of Object.keys(FORMATS)) {
    let bytes = 0;
    await timed(format, () => {
      for (const chunk of renderReport(report, format)) bytes += Buffer.byteLength(chunk);
    });
    row[`${format} kB`] = Math.round(bytes / 1000);
  }
  const json = [...renderReport(report, 'json')].join('');
  await timed('verify', () => verifyReport(readReport(json), { pins: [PIN] }));
  return row;
}

const rows = [];
for (const nodes of [1000, 10_000, 100_000]) {
  for (const [shape, subject] of CASES) rows.push(await measure(nodes, shape, subject));
}
console.table(rows);
