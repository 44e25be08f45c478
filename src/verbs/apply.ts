import { devContainers, type DevContainer } from '../api/devcontainer.ts';
import { UserError } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/transport.ts';
import { planVerb, type Verb } from './plan.ts';

export class IllegalStep extends UserError {}

const maxConflicts = 10;

/**
 * Carries out a verb, and resolves with the patched object. The patch applies only to the version that was judged, so
 * after somebody else's write the object is read and judged again.
 */
export async function applyVerb(
  client: KubeClient,
  read: () => Promise<DevContainer>,
  verb: Verb,
): Promise<DevContainer> {
  for (let conflicts = 0; ; conflicts++) {
    const object = await read();
    const plan = planVerb(object, verb, new Date());
    if (plan.do === 'refuse') throw new IllegalStep(plan.message);
    try {
      return await client.patch(devContainers, object, plan.patch);
    } catch (error) {
      if (!hasCode(error, 409) || conflicts === maxConflicts) throw error;
    }
  }
}
