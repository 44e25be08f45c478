/** Carries out one attempt: asks the target, evaluates the answer, and reduces it to what is safe to store. */
import { hash } from 'node:crypto';
import { milliseconds } from '../../../api/duration.ts';
import { messageOf } from '../../../errors.ts';
import { Forbidden, Unreachable } from '../../../egress/guard.ts';
import type { AttemptResult, Run } from '../../../store/run-rows.ts';
import { clip } from '../../../text.ts';
import { InvalidTarget, type Answer, type Check } from '../../../checks/check.ts';
import type { Evaluator } from '../expressions/evaluator.ts';
import { outcomeOf } from './outcome.ts';
import { redactor } from '../../../redact.ts';
import { timerDelay } from '../../../timers.ts';

const maxSummaryLength = 400;
const maxExcerptLength = 1024;

/** Never rejects: whatever goes wrong is a result too. */
export async function probe(check: Check, run: Run, evaluator: Evaluator, ended: AbortSignal): Promise<AttemptResult> {
  const { value: limit } = run.policy.attemptTimeout;
  const stop = new AbortController();
  const { signal } = stop;
  const cutOff = Promise.withResolvers<AttemptResult>();
  const cut = (): void => {
    cutOff.resolve({ outcome: 'error', summary: `no complete answer within ${limit}` });
    stop.abort();
  };
  // AbortSignal.any and AbortSignal.timeout would cost as much as the request itself.
  const timer = setTimeout(cut, timerDelay(milliseconds(limit)));
  ended.addEventListener('abort', cut);
  const attempt = async (): Promise<AttemptResult> => {
    const result = await resultOfAnswer(await check.ask(signal), run, evaluator, signal);
    const needsConfirming = result.outcome === 'met' || result.outcome === 'failed';
    return needsConfirming && check.confirm
      ? resultOfAnswer(await check.confirm(signal), run, evaluator, signal)
      : result;
  };
  try {
    return await Promise.race([cutOff.promise, attempt().catch(resultOfError)]);
  } finally {
    clearTimeout(timer);
    ended.removeEventListener('abort', cut);
  }
}

async function resultOfAnswer(
  answer: Answer,
  run: Run,
  evaluator: Evaluator,
  signal: AbortSignal,
): Promise<AttemptResult> {
  const redact = redactor(answer.secrets ?? []);
  const evaluation = await evaluator.evaluate(run, answer, signal);
  const { outcome, summary } = outcomeOf(answer, evaluation);
  const text = evaluation.redactedText ?? answer.text;
  return {
    outcome,
    summary: clip(redact(summary), maxSummaryLength),
    code: answer.code,
    digest: `sha256:${hash('sha256', text)}`,
    excerpt: run.evidence.excerpt ? excerptOf(text, answer) : undefined,
    observed: evaluation.observed,
  };
}

function excerptOf(text: string, { endsWithResult }: Answer): string {
  return clip(endsWithResult ? text.slice(-maxExcerptLength) : text, maxExcerptLength);
}

function resultOfError(error: unknown): AttemptResult {
  const summary = clip(messageOf(error), maxSummaryLength);
  if (error instanceof Forbidden) return { outcome: 'failed', reason: 'TargetForbidden', summary };
  if (error instanceof InvalidTarget) return { outcome: 'failed', reason: 'InvalidSpec', summary };
  return { outcome: error instanceof Unreachable ? 'notYet' : 'error', summary };
}
