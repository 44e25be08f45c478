import type { V1ResourceRequirements } from '@kubernetes/client-node';
import { parseQuantity } from '../../api/quantity.ts';
import type { Container, Plan } from '../../definition/types.ts';
import type { Settings } from '../settings.ts';

type Amounts = Record<string, string | number>;

function amountsOf({ cpus, memory, gpus }: Container['limits']): Amounts {
  const all = { cpu: cpus, memory, 'nvidia.com/gpu': gpus };
  return Object.fromEntries(Object.entries(all).flatMap(([name, amount]) => (amount ? [[name, String(amount)]] : [])));
}

/** A request or a limit in the spec or the ProjectConfig replaces both of the configuration's values for that resource. */
export function resourcesOf(
  limits: Container['limits'],
  needs: Plan['hostRequirements'] = {},
  given: Settings['resources'] = {},
): V1ResourceRequirements {
  const overridden = { ...given.requests, ...given.limits };
  const without = (amounts: Amounts, others: Amounts): Amounts =>
    Object.fromEntries(Object.entries(amounts).filter(([name]) => !(name in others)));
  const ownLimits = amountsOf(limits);
  return {
    requests: { ...without(amountsOf(needs), { ...overridden, ...ownLimits }), ...given.requests },
    limits: { ...without(ownLimits, overridden), ...given.limits },
  } as V1ResourceRequirements;
}

export function selectorFor(architecture: string | undefined, { pod }: Settings): Record<string, string> {
  return { ...(architecture && { 'kubernetes.io/arch': architecture }), ...pod.nodeSelector };
}

export function resourceNotices({ dev, hostRequirements }: Plan, { resources, storage }: Settings): string[] {
  const { requests = {}, limits = {} } = resourcesOf(dev.limits, hostRequirements, resources);
  const insufficient = Object.entries(amountsOf(hostRequirements))
    .filter(([name, needed]) => parseQuantity(requests[name] ?? limits[name]!) < parseQuantity(needed))
    .map(([name]) => `hostRequirements asks for more ${name} than the ${requests[name] ?? limits[name]} in resources`);
  const replaced = Object.entries(amountsOf(dev.limits))
    .filter(([name, limit]) => limits[name] !== limit)
    .map(([name]) => `the configuration's limit on ${name} gives way to resources`);
  const isVolumeTooSmall = (hostRequirements.storage ?? 0) > parseQuantity(storage.size);
  return [
    ...insufficient,
    ...replaced,
    ...(isVolumeTooSmall ? [`hostRequirements asks for more than the storage.size of ${storage.size}`] : []),
  ];
}
