/** The program of an evaluator process. It takes jobs from its parent, and cuts off each that runs too long. */
import { createContext, Script } from 'node:vm';
import { evaluate, type Evaluation, type Job } from './evaluate.ts';

export interface Request {
  id: number;
  job: Job;
  limitMs: number;
}

export interface Reply {
  id: number;
  /** Unset if the time ran out. */
  evaluation?: Evaluation;
  tookMs: number;
}

// The context is here only for its timeout, which stops any JavaScript, even in the middle of a regular expression.
const context = createContext({});
const script = new Script('work()');

process.on('message', ({ id, job, limitMs }: Request) => {
  const began = performance.now();
  let evaluation: Evaluation | undefined;
  context.work = () => evaluate(job);
  try {
    evaluation = script.runInContext(context, { timeout: limitMs }) as Evaluation;
  } catch {
    evaluation = undefined;
  }
  process.send!({ id, evaluation, tookMs: performance.now() - began } satisfies Reply, () => {});
});

// A signal for the whole process group must not fail the attempts that the operator is still finishing.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
