/** Turns an answer and the values of its expressions into an attempt's outcome. Pure. Any doubt means "not met". */
import type { Answer } from '../../../checks/check.ts';
import type { AttemptResult } from '../../../store/run-rows.ts';
import type { Evaluation } from '../expressions/evaluate.ts';

type Outcome = Pick<AttemptResult, 'outcome' | 'summary'>;

export function outcomeOf(answer: Answer, { failWhen, succeedWhen }: Evaluation): Outcome {
  const result = (outcome: Outcome['outcome'], remark?: string): Outcome => ({
    outcome,
    summary: remark ? `${answer.summary}; ${remark}` : answer.summary,
  });
  if (failWhen?.is === 'true') return result('failed', 'failWhen holds');
  const isMet = !answer.unexpected && (succeedWhen ? succeedWhen.is === 'true' : answer.byDefault === 'met');
  if (!isMet && answer.byDefault === 'failed') return result('failed');
  if (answer.unexpected) return result('notYet');
  if (succeedWhen?.is === 'error') return result('error', `succeedWhen: ${succeedWhen.why}`);
  if (failWhen?.is === 'error') return result('error', `failWhen: ${failWhen.why}`);
  if (succeedWhen && 'why' in succeedWhen) return result('notYet', `succeedWhen: ${succeedWhen.why}`);
  if (!isMet) return result('notYet', succeedWhen && 'succeedWhen does not hold');

  // A failWhen that cannot be evaluated has not ruled failure out. A misspelled field looks just like an absent one.
  if (failWhen?.is === 'missing') {
    return result('notYet', `failWhen: ${failWhen.why} (if it is optional, use has() or .?)`);
  }
  return failWhen?.is === 'unreadable' ? result('notYet', `failWhen: ${failWhen.why}`) : result('met');
}
