import { DefinitionError } from '../../definition/error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { helperStateOf } from '../readiness/pod-state.ts';
import { preparedOf } from './blueprint.ts';
import type { Finding, Preparing } from './decide.ts';
import type { Inspector } from './inspector.ts';
import { readFindings } from './logs.ts';
import { preparedOn, type Prepared } from './record.ts';

/** Takes one of the two steps that learn something, and answers with what the volume should record. */
export async function findOut(
  step: Finding,
  { workspace, volume, helpers }: Preparing,
  { client, inspector }: { client: KubeClient; inspector: Inspector },
): Promise<Prepared> {
  if (step.do === 'inspect') return preparedOf(workspace, await inspector.inspect(workspace, step.image));

  const earlier = step.built ? preparedOn(volume!) : undefined;
  const found = await readFindings(client, step.pod, earlier && { image: step.built!, before: earlier.findings });
  if (!found) {
    const problem = "gave no answer that this operator understands; check the operator's --helper-image";
    throw new DefinitionError(step.pod.metadata.name, problem, 'PrepareFailed');
  }
  const failed = helpers.filter((pod) => helperStateOf(pod).is === 'terminal').map(({ metadata }) => metadata.uid);
  return preparedOf(workspace, found, earlier?.staleBuilds ?? failed);
}
