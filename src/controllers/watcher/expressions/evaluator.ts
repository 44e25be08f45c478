/**
 * Evaluates expressions and redacts answers outside the operator's process, so that no Watcher can stall it.
 * Cheap jobs share a fast process. Large ones, and those that have proved slow, go to another and delay only each other.
 */
import { LRUCache } from 'lru-cache';
import type { Answer } from '../../../checks/check.ts';
import { checkOf } from '../../../checks/kinds.ts';
import type { Run } from '../../../store/run-rows.ts';
import type { Evaluation, Job } from './evaluate.ts';
import { SandboxProcess } from './sandbox-process.ts';

const cheapMs = 5;
const fastLimitMs = 25;
const slowLimitMs = 1000;
/** A job is copied on its way to a process, and the fast one takes many at once. */
const maxFastBytes = 2 * 1024 * 1024;

export class Evaluator {
  readonly #fast = new SandboxProcess(fastLimitMs, 32);
  readonly #slow = new SandboxProcess(slowLimitMs, 1);
  /** How many evaluations in a row were slow. It is kept by spec, so that copies of one Watcher are moved together. */
  readonly #slowCounts = new LRUCache<string, number>({ max: 20_000 });

  async evaluate(
    { namespace, spec, specHash }: Pick<Run, 'namespace' | 'spec' | 'specHash'>,
    answer: Answer,
    signal: AbortSignal,
  ): Promise<Evaluation> {
    const { succeedWhen, failWhen, observe } = spec;
    const { variables, secrets = [], bytes = 0 } = answer;
    if ((succeedWhen ?? failWhen ?? observe) === undefined && secrets.length === 0) return {};
    const text = secrets.length > 0 ? answer.text : undefined;
    const job: Job = { kind: checkOf(spec)!.name, succeedWhen, failWhen, observe, variables, secrets, text };
    const key = `${namespace}/${specHash}`;
    // A job gets two tries in the fast process, since a busy machine or another job's crash can spoil one.
    const mayBeFast = (this.#slowCounts.get(key) ?? 0) < 2 && bytes <= maxFastBytes;
    for (const sandbox of mayBeFast ? [this.#fast, this.#fast, this.#slow] : [this.#slow]) {
      const sending = sandbox.run(namespace, job, signal);
      const reply = await (sandbox === this.#slow ? sending : sending.catch(() => undefined));
      if (reply && reply.tookMs <= cheapMs) this.#slowCounts.delete(key);
      else this.#slowCounts.set(key, (this.#slowCounts.get(key) ?? 0) + 1);
      if (reply?.evaluation) return reply.evaluation;
    }
    throw new Error(`the expressions ran for more than ${slowLimitMs} ms and were stopped`);
  }

  close(): void {
    this.#fast.close();
    this.#slow.close();
  }
}
