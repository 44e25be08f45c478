/** Turns an answer, and what the expressions made of it, into an outcome. Pure. Any doubt means "not met". */
import type { AttemptResult } from '../../../store/run-rows.ts';
import type { Answer } from '../../../checks/check.ts';
import type { Evaluation } from '../expressions/evaluate.ts';

export function judge(
  answer: Answer,
  { failWhen, succeedWhen }: Evaluation,
): Pick<AttemptResult, 'outcome' | 'summary'> {
  const as = (outcome: AttemptResult['outcome'], remark?: string): Pick<AttemptResult, 'outcome' | 'summary'> => ({
    outcome,
    summary: remark ? `${answer.summary}; ${remark}` : answer.summary,
  });
  if (failWhen?.is === 'true') return as('failed', 'failWhen holds');
  const isMet = !answer.unexpected && (succeedWhen ? succeedWhen.is === 'true' : answer.byDefault === 'met');
  if (!isMet && answer.byDefault === 'failed') return as('failed');
  if (answer.unexpected) return as('notYet');
  if (succeedWhen?.is === 'error') return as('error', `succeedWhen: ${succeedWhen.why}`);
  if (failWhen?.is === 'error') return as('error', `failWhen: ${failWhen.why}`);
  if (!isMet)
    return as(
      'notYet',
      succeedWhen && ('why' in succeedWhen ? `succeedWhen: ${succeedWhen.why}` : 'succeedWhen does not hold'),
    );
  // A field that reports failure is often absent on success, but an answer that cannot be read rules nothing out.
  return failWhen?.is === 'unreadable' ? as('notYet', `failWhen: ${failWhen.why}`) : as('met');
}
