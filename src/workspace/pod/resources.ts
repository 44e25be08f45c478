import type { V1ResourceRequirements } from '@kubernetes/client-node';
import { parseQuantity } from '../../api/quantity.ts';
import type { Container, Plan } from '../../definition/types.ts';
import type { Settings } from '../settings.ts';

type Amounts = Record<string, string | number>;

function amountsOf({ cpus, memory, gpus }: Container['limits']): Amounts {
  const all = { cpu: cpus, memory, 'nvidia.com/gpu': gpus };
  return Object.fromEntries(Object.entries(all).flatMap(([name, amount]) => (amount ? [[name, String(amount)]] : [])));
}

/** What the spec or the project says about a resource replaces all that the configuration says about it. */
export function resourcesOf(
  limits: Container['limits'],
  needs: Plan['hostRequirements'] = {},
  given: Settings['resources'] = {},
): V1ResourceRequirements {
  const spoken = { ...given.requests, ...given.limits };
  const unspoken = (amounts: Amounts, others: Amounts): Amounts =>
    Object.fromEntries(Object.entries(amounts).filter(([name]) => !(name in others)));
  const ownLimits = amountsOf(limits);
  return {
    requests: { ...unspoken(amountsOf(needs), { ...spoken, ...ownLimits }), ...given.requests },
    limits: { ...unspoken(ownLimits, spoken), ...given.limits },
  } as V1ResourceRequirements;
}

export function selectorFor(architecture: string | undefined, { pod }: Settings): Record<string, string> {
  return { ...(architecture && { 'kubernetes.io/arch': architecture }), ...pod.nodeSelector };
}

export function resourceNotices({ dev, hostRequirements }: Plan, { resources, storage }: Settings): string[] {
  const { requests = {}, limits = {} } = resourcesOf(dev.limits, hostRequirements, resources);
  const short = Object.entries(amountsOf(hostRequirements))
    .filter(([name, needed]) => parseQuantity(requests[name] ?? limits[name]!) < parseQuantity(needed))
    .map(([name]) => `hostRequirements asks for more ${name} than the ${requests[name] ?? limits[name]} in resources`);
  const replaced = Object.entries(amountsOf(dev.limits))
    .filter(([name, limit]) => limits[name] !== limit)
    .map(([name]) => `the configuration's limit on ${name} gives way to resources`);
  const isSmall = (hostRequirements.storage ?? 0) > parseQuantity(storage.size);
  return [
    ...short,
    ...replaced,
    ...(isSmall ? [`hostRequirements asks for more than the storage.size of ${storage.size}`] : []),
  ];
}
