/** The live side of one run: its check, the probe under way, and news that the target has changed. */
import type { Leadership } from '../../../kube/leadership.ts';
import type { FairSemaphore } from '../../../runtime/fair-semaphore.ts';
import type { Attempt, AttemptResult, Run } from '../../../store/run-rows.ts';
import type { Check, Tools } from '../../../checks/check.ts';
import { openCheck } from '../../../checks/kinds.ts';
import type { Observed } from '../decide.ts';
import type { Evaluator } from '../expressions/evaluator.ts';
import { probe } from './probe.ts';

export interface ProberTools extends Tools {
  leadership: Leadership;
  evaluator: Evaluator;
  slots: FairSemaphore;
}

/** Changes of the target cause up to ten attempts in a burst, and two a second after that. */
const changeGapMs = 500;
const changeBurst = 10;

export class Prober {
  /** The probe that was sent last, until its answer is taken. */
  sent?: { done: Promise<void>; answer?: { finding: AttemptResult; at: Date } };
  /** The number of an attempt whose commit was refused, and so was not sent. Its row may exist all the same. */
  unsent?: number;
  readonly #tools: ProberTools;
  readonly #wake: () => void;
  readonly #closed = new AbortController();
  #check?: Check;
  #changedAt?: number;
  /** When the attempts caused by changes so far would have been paid off. */
  #changeDebt = 0;

  constructor(tools: ProberTools, wake: () => void) {
    this.#tools = tools;
    this.#wake = wake;
  }

  get changeDueAt(): Date | undefined {
    const allowedAt = this.#changeDebt - (changeBurst - 1) * changeGapMs;
    return this.#changedAt === undefined ? undefined : new Date(Math.max(this.#changedAt, allowedAt));
  }

  stateOf(last: Attempt | undefined): Observed['probe'] {
    if (this.sent) return this.sent.answer ? 'answered' : 'running';
    return last && !last.outcome && last.number === this.unsent ? 'unsent' : undefined;
  }

  /** Starts following the target, if its check can. Sends nothing. */
  open(run: Run): Check {
    const changed = (): void => {
      this.#changedAt ??= Date.now();
      this.#wake();
    };
    const context = { ...this.#tools, namespace: run.namespace, until: this.#closed.signal, changed };
    return (this.#check ??= openCheck(run.spec, context));
  }

  /** Call this only once the attempt's row is committed. */
  send(run: Run): void {
    const { leadership, slots, evaluator } = this.#tools;
    const { signal } = this.#closed;
    const { changeDueAt } = this;
    if (changeDueAt && changeDueAt <= new Date())
      this.#changeDebt = Math.max(this.#changeDebt, Date.now()) + changeGapMs;
    this.#changedAt = undefined;
    this.unsent = undefined;
    const work = async (): Promise<void> => {
      leadership.check();
      sent.answer = { finding: await probe(this.open(run), run, evaluator, signal), at: new Date() };
    };
    // Only the end of the run or of the term can make this fail, and then nobody is waiting for the answer.
    const sent: NonNullable<Prober['sent']> = {
      done: slots.run(run.namespace, work, signal).then(this.#wake, () => {}),
    };
    this.sent = sent;
  }

  close(): void {
    this.#closed.abort();
  }
}
