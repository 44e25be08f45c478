/** Reads a host name the way a pod of the tenant's namespace would. Pure. */
import type { Ref } from '../kube/objects.ts';

export interface ServiceName extends Ref {
  /** Set for one pod behind a headless Service. */
  hostname?: string;
}

export interface Reading {
  /** The Services that it may mean, in the order of a pod's search path. */
  services: ServiceName[];
  /** Whether it may also be a name outside the cluster. */
  external: boolean;
}

export function parseHost(host: string, namespace: string): Reading {
  const qualified = /^(.+)\.svc(\.cluster(\.local\.?)?)?$/.exec(host)?.[1];
  const labels = (qualified ?? host).split('.');
  if (!labels.every((label) => /^[a-z0-9-]{1,63}$/.test(label))) return { services: [], external: !qualified };
  const services = qualified ? [named(labels)] : [named([...labels, namespace]), named(labels)];
  return { services: services.filter((it) => it !== undefined), external: !qualified && labels.length > 1 };
}

function named(labels: string[]): ServiceName | undefined {
  const [namespace, name, hostname, extra] = labels.toReversed();
  return namespace && name && !extra ? { namespace, name, hostname } : undefined;
}
