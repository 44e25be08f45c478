/**
 * Evaluates expressions and redacts answers outside the operator's process, so that none can stall it.
 * Cheap ones share a quick lane. One that proves costly moves to a slow lane, where it delays only its like.
 */
import { LRUCache } from 'lru-cache';
import type { Run } from '../../../store/run-rows.ts';
import type { Answer } from '../../../checks/check.ts';
import { kindOf } from './compile.ts';
import type { Evaluation } from './evaluate.ts';
import { Lane } from './lane.ts';

const cheapMs = 5;
const quickLimitMs = 25;
const slowLimitMs = 1000;

export class Evaluator {
  readonly #quick = new Lane(quickLimitMs, 32);
  readonly #slow = new Lane(slowLimitMs, 1);
  /** By spec, so that a thousand copies of one costly Watcher are found out together. */
  readonly #strikes = new LRUCache<string, number>({ max: 20_000 });

  async evaluate(
    { namespace, spec, specHash }: Pick<Run, 'namespace' | 'spec' | 'specHash'>,
    answer: Answer,
    signal: AbortSignal,
  ): Promise<Evaluation> {
    const { succeedWhen, failWhen, observe } = spec;
    if ((succeedWhen ?? failWhen ?? observe) === undefined && !answer.secrets?.length) return {};
    const job = {
      kind: kindOf(spec),
      succeedWhen,
      failWhen,
      observe,
      variables: answer.variables,
      secrets: answer.secrets ?? [],
    };
    const key = `${namespace}/${specHash}`;
    // A busy machine makes anything slow once, so it takes two strikes to be moved. Nor does a neighbour's crash count.
    const tries = (this.#strikes.get(key) ?? 0) < 2 ? [this.#quick, this.#quick] : [];
    for (const lane of [...tries, this.#slow]) {
      const sending = lane.run(namespace, job, signal);
      const reply = await (lane === this.#slow ? sending : sending.catch(() => undefined));
      if (reply && reply.tookMs <= cheapMs) this.#strikes.delete(key);
      else this.#strikes.set(key, (this.#strikes.get(key) ?? 0) + 1);
      if (reply?.evaluation) return reply.evaluation;
    }
    throw new Error(`the expressions ran for more than ${slowLimitMs} ms and were stopped`);
  }

  close(): void {
    this.#quick.close();
    this.#slow.close();
  }
}
