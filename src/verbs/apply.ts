import { devContainers, type DevContainer } from '../api/devcontainer.ts';
import { UserError } from '../errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/transport.ts';
import { planVerb, type Verb } from './plan.ts';

/** The verb is not allowed in the DevContainer's current phase. */
export class IllegalStep extends UserError {}

const maxConflicts = 10;

/**
 * Applies a verb, and resolves with the patched object. The patch is conditional on the resourceVersion that was
 * checked, so after a conflict the object is read and checked again.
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
