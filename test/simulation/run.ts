import { InvalidArgumentError, Option, program } from 'commander';
import { plant, PLANTED_FAULTS } from './planted-faults.ts';

const FAILURES_SHOWN = 20;

function wholeNumber(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = program
  .name('npm run simulate --')
  .description('Drive the authority through seeded faults, and check its promises.')
  .option('--seeds <count>', 'how many seeds to run', wholeNumber, 1000)
  .option('--from <seed>', 'the first seed', wholeNumber, 1)
  .option('--trace', 'print every call, answer and fault')
  .addOption(
    new Option('--plant <fault>', 'break the product, and run until the checker notices').choices(
      Object.keys(PLANTED_FAULTS),
    ),
  )
  .addHelpText('after', '\nExample:\n  npm run simulate -- --seeds 10000')
  .parse()
  .opts();

const plantedRule = options.plant && plant(options.plant);
// Loaded only now, so that a planted fault is in it.
const { simulate } = await import('./simulate.ts');

const reached = new Map();
const began = performance.now();
let failures = 0;
let ran = 0;
while (ran < options.seeds && !(plantedRule && failures > 0)) {
  const seed = options.from + ran++;
  const violations = await simulate(seed, { reached, print: options.trace && console.log });
  const first = violations.find(({ rule }) => !plantedRule || rule === plantedRule);
  if (!first || ++failures > FAILURES_SHOWN) continue;
  console.log(`Seed ${seed} breaks ${first.rule}: ${first.detail}`);
  const planted = plantedRule ? ` --plant ${options.plant}` : '';
  console.log(`  Replay it: npm run simulate -- --from ${seed} --seeds 1 --trace${planted}`);
}

if (!options.trace && !plantedRule) {
  console.log('\nSituations reached:');
  for (const situation of [...reached.keys()].sort())
    console.log(`${String(reached.get(situation)).padStart(9)}  ${situation}`);
}
console.log(`\n${failures} of ${ran} seeds failed, in ${((performance.now() - began) / 1000).toFixed(1)} s.`);
process.exitCode = failures > 0 ? 1 : 0;
