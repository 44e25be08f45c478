/** Waits for a Watcher's verdict. That comes from the status; the history only adds the attempts that the status skips. */
import { isVerdict, watchers, type Watcher, type WatcherStatus } from '../../api/watcher.ts';
import { sleepUnlessAborted } from '../../timers.ts';
import type { Target } from '../cluster/connection.ts';
import { watch } from '../cluster/watch.ts';
import { Exit } from '../exit.ts';
import type { OperatorFlags } from '../flags.ts';
import { historyPath, summaryOf, type AttemptItem } from '../history/items.ts';
import { OperatorApi } from '../operator-api.ts';
import { printProgress } from '../output/terminal.ts';
import { isStatusCurrent } from '../../api/staleness.ts';

const pollMs = 500;

/** A slow history delays the verdict by this much at most. */
const historyTimeoutMs = 3000;

export async function waitForVerdict(target: Target, flags: OperatorFlags): Promise<Watcher> {
  const { client, namespace, name } = target;
  const api = await OperatorApi.find(client, flags).catch(() => undefined);
  const attempts = new AttemptPrinter(target, api);
  const done = new AbortController();
  let watcher: Watcher | undefined;
  let uid: string | undefined;
  const polling = (async () => {
    for (; !done.signal.aborted; await sleepUnlessAborted(pollMs, done.signal))
      if (watcher) await attempts.catchUp(watcher);
  })();
  try {
    for await (const [seen] of watch(client, watchers, { namespace, fieldSelector: `metadata.name=${name}` })) {
      uid ??= seen?.metadata.uid;
      if (!seen || seen.metadata.uid !== uid) throw new Exit('cancelled', `${name} was deleted before its verdict`);
      if (isStatusCurrent(watchers.kind, seen)) watcher = seen;
      if (isVerdict(watcher?.status.phase)) break;
    }
  } finally {
    done.abort();
    await polling;
  }
  await attempts.catchUp(watcher!);
  return watcher!;
}

/** Prints each finished attempt once, in order. */
class AttemptPrinter {
  readonly #target: Target;
  readonly #api?: OperatorApi;
  #run?: number;
  #lastPrinted = 0;

  constructor(target: Target, api: OperatorApi | undefined) {
    this.#target = target;
    this.#api = api;
  }

  async catchUp({ metadata: { uid }, status }: Watcher): Promise<void> {
    if (status.run !== this.#run) this.#startRun(status);
    const query = { uid, run: this.#run, cursor: `${this.#run}.${this.#lastPrinted}` };
    const path = `${historyPath('watchers', this.#target)}/attempts`;
    const recorded = await this.#api
      ?.all<AttemptItem>(path, query, AbortSignal.timeout(historyTimeoutMs))
      .catch(() => undefined);
    for (const attempt of recorded?.length ? recorded : status.lastAttempt ? [status.lastAttempt] : []) {
      if (!attempt.outcome) break;
      if (attempt.number > this.#lastPrinted)
        printProgress(attempt.outcome, `#${attempt.number} ${summaryOf(attempt)}`);
      this.#lastPrinted = Math.max(attempt.number, this.#lastPrinted);
    }
  }

  /** When the command joins a long run, it prints only the last few attempts. */
  #startRun({ run, attempts = 0, policy }: WatcherStatus): void {
    this.#lastPrinted = this.#run === undefined && attempts > 100 ? attempts - 10 : 0;
    this.#run = run;
    if (policy)
      printProgress('waiting', `Run ${run} tries every ${policy.interval.value} for up to ${policy.timeout.value}.`);
  }
}
