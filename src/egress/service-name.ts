/** Interprets a host name as the DNS search path of a pod in the tenant's namespace would. Pure. */
import type { Ref } from '../kube/objects.ts';

export interface ServiceName extends Ref {
  /** Set when the name is that of one pod behind a headless Service. */
  hostname?: string;
}

export interface ParsedHost {
  /** The Services that the name could refer to, in the order of the search path. */
  services: ServiceName[];
  /** Whether the name could also refer to a host outside the cluster. */
  external: boolean;
}

export function parseHost(host: string, namespace: string): ParsedHost {
  const qualified = /^(.+)\.svc(\.cluster(\.local\.?)?)?$/.exec(host)?.[1];
  const labels = (qualified ?? host).split('.');
  if (!labels.every((label) => /^[a-z0-9-]{1,63}$/.test(label))) return { services: [], external: !qualified };
  const services = qualified ? [toServiceName(labels)] : [toServiceName([...labels, namespace]), toServiceName(labels)];
  return { services: services.filter((it) => it !== undefined), external: !qualified && labels.length > 1 };
}

function toServiceName(labels: string[]): ServiceName | undefined {
  const [namespace, name, hostname, extra] = labels.toReversed();
  return namespace && name && !extra ? { namespace, name, hostname } : undefined;
}
