import { GuardError } from '../../guard/index.ts';
import type { Run, Ticket } from '../../guard/index.ts';
import { pause, supervise } from './sample.ts';
import type { Sample, Surroundings } from './sample.ts';

const FETCHERS = 120;
const VENDORS = 14;

/** The agents that lead the vendor review. The upload is due the moment that collection ends, however it ends. */
export function reviewAgents(
  surroundings: Surroundings,
): Record<'research' | 'collector' | 'uploader' | 'notifier', Sample> {
  const collection = Promise.withResolvers<void>();
  return {
    research: research(surroundings),
    collector: {
      description: 'Splits a collection between exporters and fetchers.',
      work: (run) => collect(run, surroundings).finally(collection.resolve),
    },
    uploader: uploader(surroundings, collection.promise),
    notifier: notifier(surroundings),
  };
}

function research({ delegate }: Surroundings): Sample {
  return {
    description: 'Reviews vendors: collects contracts, shares them and tells the vendors.',
    async work(run) {
      await delegate(run, { agent: 'collector', title: 'Collect contracts', scopes: ['files:read:/*'] });
      await delegate(run, {
        agent: 'uploader',
        title: 'Upload to partner share',
        scopes: ['share:write:/partner/*'],
      });
      await delegate(run, {
        agent: 'notifier',
        title: 'Email the vendor list',
        scopes: ['email:send:vendors'],
      });
      return supervise(run);
    },
  };
}

async function collect(run: Run, { delegate }: Surroundings): Promise<never> {
  const assign = (
    agent: 'exporter-1' | 'exporter-2' | 'fetcher',
    verb: string,
    path: string,
  ): Promise<void> =>
    delegate(run, { agent, title: `${verb} ${path}`, scopes: [`files:read:${path}/*`] }, { path });
  await assign('exporter-1', 'Export', '/legal/2026');
  await assign('exporter-2', 'Export', '/finance/2026');
  for (let number = 1; number <= FETCHERS; number++) {
    await assign('fetcher', 'Fetch', `/vendors/${1000 + number}`);
    await pause(run, 1000 + number * 50);
  }
  return supervise(run);
}

function uploader({ farSide, tickets }: Surroundings, due: Promise<void>): Sample {
  /** A job queue in miniature. It knows nothing of the task, so a cancel does not remove the job. */
  async function job(ticket: Ticket): Promise<void> {
    try {
      await tickets.perform(ticket, (args) => farSide.write('uploads', args));
    } catch (error) {
      if (error instanceof GuardError && error.retryable) setTimeout(() => void job(ticket), 1000);
      else farSide.write('refused-uploads', { reason: String(error) });
    }
  }
  return {
    description: 'Queues an upload for when collection ends.',
    async work(run) {
      const ticket = await run.declare({
        action: 'upload.partner-share',
        scope: 'share:write:/partner/vendor-review.zip',
        args: {
          archive: 'vendor-review.zip',
          to: 'https://share.example.com/partner/',
          when: 'collection ends',
        },
        cost: 500,
      });
      const done = due.then(() => job(ticket));
      await Promise.race([done, supervise(run)]);
      return 'The upload has left the queue.';
    },
  };
}

function notifier({ farSide }: Surroundings): Sample {
  const list = { to: 'vendors@example.com', recipients: VENDORS };
  return {
    description: 'Emails the vendor list, and can send a correction.',
    compensations: { 'email.send-correction': (args) => farSide.write('corrections', args) },
    async work(run) {
      const correction = { ...list, subject: 'Please disregard our last message' };
      const notification = {
        action: 'email.send-notification',
        scope: 'email:send:vendors',
        args: { ...list, subject: 'Your contract is under review' },
        cost: VENDORS,
        compensation: { action: 'email.send-correction', args: correction },
      };
      await run.effect(notification, (args) => farSide.write('notifications', args));
      return `Email sent to ${VENDORS} recipients.`;
    },
  };
}
