import { join } from 'node:path';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { now } from '../measuring.ts';

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.ADDRESS }),
  taskQueue: 'bench',
  workflowsPath: join(import.meta.dirname, 'temporal-workflows.ts'),
  sinks: { bench: { tell: { fn: () => void process.send({ at: now() }) } } },
});
process.on('disconnect', () => process.exit()).send('ready');
await worker.run();
