/** Carries out one step for a Watcher, and returns what it learned. It chooses nothing. */
import type { Logger } from 'pino';
import { projectConfigName, type ProjectConfig } from '../../api/project-config.ts';
import type { Informer } from '../../kube/informer.ts';
import { StaleCache } from '../../runtime/loop.ts';
import { findRuns, type Progress } from '../../store/watchers.ts';
import type { Writer } from '../../store/writer.ts';
import type { Entry } from './entry.ts';
import { Prober, type ProberTools } from './probing/prober.ts';
import { spreadOut } from './run/policy.ts';
import { abandon, begin, conclude, finishAttempt, openAttempt, retire } from './run/run.ts';
import type { Action, Facts, ObservedRuns } from './step.ts';

/** What the steps of one reconcile work with. */
export interface ActContext {
  entry: Entry;
  writer: Writer;
  projects: Informer<ProjectConfig>;
  proberTools: ProberTools;
  log(fields: object): Logger;
  /** Asks the API server, and throws `StaleCache` unless the cache is right about this Watcher. */
  confirmCache(): Promise<void>;
}

export async function act(step: Action, observed: ObservedRuns, context: ActContext): Promise<Partial<Facts> | void> {
  const { entry, writer } = context;
  const { journal, prober } = entry;
  const progress = observed.progress!;
  const now = new Date();
  switch (step.do) {
    case 'adoptStatus':
      return journal.adopt(step.runs);
    case 'mergeWithDatabase':
      return mergeWithDatabase(observed, context);
    case 'commit':
      await journal.commit(writer);
      return;
    case 'readDefaults': {
      const ref = { namespace: entry.namespace, name: projectConfigName };
      await context.projects.refresh(ref);
      return { defaults: { wait: context.projects.get(ref)?.spec.wait } };
    }
    case 'beginRun':
      if (observed.progress) journal.write(retire(progress, step.previousVerdict, now));
      journal.write(begin(step.wanted, observed.progress?.run, observed.defaults?.wait, now));
      entry.notBefore = undefined;
      return logRun(context, journal.current!, 'run started');
    case 'addEvidence':
      return journal.write({ ...progress, run: { ...progress.run, evidence: step.evidence } });
    case 'startProber':
      entry.prober = await Prober.start(progress.run, context.proberTools);
      return;
    case 'stopProber':
      entry.prober = undefined;
      return prober!.stop();
    case 'openAttempt':
      // No probe is sent without a committed attempt.
      if (await journal.commit(writer, openAttempt(progress, step.dueAt, now))) prober!.send(progress.run);
      else prober!.markUnsent(progress.run.attempts + 1);
      return;
    case 'sendProbe':
      return prober!.send(progress.run);
    case 'finishAttempt': {
      const { result, at } = prober!.takeResult();
      return journal.write({ ...progress, last: finishAttempt(progress.last!, result, at) });
    }
    case 'abandonAttempt':
      journal.write({ ...progress, last: abandon(progress.last!, now) });
      return logRun(context, progress, 'abandoned an attempt whose answer was lost');
    case 'conclude': {
      const ended = conclude(progress, step.verdict, now);
      // Without the database, `decide` picks only negative verdicts, and the status may show those before the commit.
      if (!observed.storeAvailable) journal.write(ended);
      else if (!(await journal.commit(writer, ended))) return;
      return logRun(context, ended, 'verdict');
    }
    case 'confirmGone':
      await context.confirmCache();
      return { isGone: true };
    case 'retireRun':
      journal.write(retire(progress, step.verdict, now));
      return logRun(context, journal.current!, 'closed the run of a deleted Watcher');
    default:
      return step satisfies never;
  }
}

async function mergeWithDatabase({ isGone }: ObservedRuns, context: ActContext): Promise<void> {
  const { entry, writer } = context;
  const { journal } = entry;
  if (journal.differsFromDatabase && !isGone) await context.confirmCache();
  if (journal.needsAllStoredRuns) journal.load(await writer.commit(findRuns, entry.uid).catch(retrySilently));
  journal.merge(new Date());
  entry.notBefore = journal.current && spreadOut(journal.current, Math.random(), new Date());
}

/** The writer has logged the outage already. */
function retrySilently(): never {
  throw new StaleCache();
}

function logRun(context: ActContext, { run }: Progress, message: string): void {
  context.log({ uid: run.uid, run: run.run, phase: run.phase, reason: run.reason }).info(message);
}
