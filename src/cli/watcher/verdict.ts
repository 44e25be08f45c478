/** Follows a Watcher to its verdict. The status alone decides; the history only fills in the attempts that it skips. */
import { isVerdict, watchers, type Watcher, type WatcherStatus } from '../../api/watcher.ts';
import { sleepUnlessAborted } from '../../timers.ts';
import type { Target } from '../cluster/connection.ts';
import { follow } from '../cluster/follow.ts';
import { Exit } from '../exit.ts';
import type { OperatorFlags } from '../flags.ts';
import { historyPath, summaryOf, type AttemptItem } from '../history/items.ts';
import { OperatorApi } from '../operator-api.ts';
import { report } from '../output/terminal.ts';
import { isStatusCurrent } from '../../api/staleness.ts';

const pollMs = 500;

/** A verdict waits no longer than this for the attempts that led to it. */
const historyTimeoutMs = 3000;

export async function verdictOf(target: Target, flags: OperatorFlags): Promise<Watcher> {
  const { client, namespace, name } = target;
  const api = await OperatorApi.find(client, flags).catch(() => undefined);
  const attempts = new Attempts(target, api);
  const over = new AbortController();
  let watcher: Watcher | undefined;
  let uid: string | undefined;
  const polling = (async () => {
    for (; !over.signal.aborted; await sleepUnlessAborted(pollMs, over.signal))
      if (watcher) await attempts.catchUp(watcher);
  })();
  try {
    for await (const [seen] of follow(client, watchers, { namespace, fieldSelector: `metadata.name=${name}` })) {
      uid ??= seen?.metadata.uid;
      if (!seen || seen.metadata.uid !== uid) throw new Exit('cancelled', `${name} was deleted before its verdict`);
      if (isStatusCurrent(watchers.kind, seen)) watcher = seen;
      if (isVerdict(watcher?.status.phase)) break;
    }
  } finally {
    over.abort();
    await polling;
  }
  await attempts.catchUp(watcher!);
  return watcher!;
}

/** Reports each finished attempt once, in order. */
class Attempts {
  readonly #target: Target;
  readonly #api?: OperatorApi;
  #run?: number;
  #number = 0;

  constructor(target: Target, api: OperatorApi | undefined) {
    this.#target = target;
    this.#api = api;
  }

  async catchUp({ metadata: { uid }, status }: Watcher): Promise<void> {
    if (status.run !== this.#run) this.#begin(status);
    const query = { uid, run: this.#run, cursor: `${this.#run}.${this.#number}` };
    const path = `${historyPath('watchers', this.#target)}/attempts`;
    const recorded = await this.#api
      ?.all<AttemptItem>(path, query, AbortSignal.timeout(historyTimeoutMs))
      .catch(() => undefined);
    for (const attempt of recorded?.length ? recorded : status.lastAttempt ? [status.lastAttempt] : []) {
      if (!attempt.outcome) break;
      if (attempt.number > this.#number) report(attempt.outcome, `#${attempt.number} ${summaryOf(attempt)}`);
      this.#number = Math.max(attempt.number, this.#number);
    }
  }

  /** Of a run that has long been going, the last few attempts are enough. */
  #begin({ run, attempts = 0, policy }: WatcherStatus): void {
    this.#number = this.#run === undefined && attempts > 100 ? attempts - 10 : 0;
    this.#run = run;
    if (policy) report('waiting', `Run ${run} tries every ${policy.interval.value} for up to ${policy.timeout.value}.`);
  }
}
