import { isVerdict } from '../../api/watcher.ts';
import type { Run } from '../../store/run-rows.ts';
import { clip } from '../../text.ts';
import { httpProblem } from '../../checks/http.ts';
import { expressionProblem } from './expressions/compile.ts';
import { policyProblem } from './run/policy.ts';

const maxProblemLength = 1000;

/** Why a run can never be carried out, if that can be told before its first attempt. Pure. */
export function problemOf({ phase, policy, spec }: Run): string | undefined {
  if (isVerdict(phase)) return undefined;
  const problem = policyProblem(policy) ?? expressionProblem(spec) ?? (spec.http && httpProblem(spec.http));
  // It quotes the spec, which may hold anything.
  return problem && clip(problem, maxProblemLength);
}
