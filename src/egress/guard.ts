/**
 * Protects against server-side request forgery: resolves a host that a tenant named to one address that the operator
 * may connect to for that tenant.
 *
 * It allows public addresses, the ranges of `--probe-allow`, the pods and Services of the tenant's namespace, and
 * Services that opt in with an annotation.
 *
 * The caller must connect to exactly the address that is returned, which defeats DNS rebinding. A Service resolves to
 * one of its endpoints instead of its cluster IP, because its owner can point its endpoints at any address.
 */
import type { Resolver } from 'node:dns/promises';
import { isIP } from 'node:net';
import { group } from '../api/resource.ts';
import { keyOf, type Pod, type Service } from '../kube/objects.ts';
import { hasCode } from '../kube/transport.ts';
import { canonicalAddress, isPublic, isWithin, type Cidr } from './address.ts';
import type { ClusterLookup } from './cluster-lookup.ts';
import { parseHost, type ServiceName } from './service-name.ts';

const optInAnnotation = `${group}/allow-watchers-from`;

export interface Target {
  host: string;
  port: number;
}

/** The tenant may not connect to the target. Retrying does not help. */
export class Forbidden extends Error {}

/** The target does not exist or is not listening yet. Retrying may help. */
export class Unreachable extends Error {}

export interface GuardOptions {
  lookup: ClusterLookup;
  /** Used instead of `dns.lookup`, where a few slow names would block libuv's shared thread pool. */
  resolver: Pick<Resolver, 'resolve4' | 'resolve6'>;
  allow: Cidr[];
}

/** Allows every target. Use it only for addresses that no tenant chose. */
export const unguarded: Pick<Guard, 'resolve'> = { resolve: async (_namespace, target) => target };

const maxExternalNameHops = 4;

export class Guard {
  readonly #options: GuardOptions;

  constructor(options: GuardOptions) {
    this.#options = options;
  }

  /** Returns the target with an IP address as its host. Throws `Forbidden` or `Unreachable`. */
  async resolve(namespace: string, target: Target): Promise<Target> {
    try {
      return await this.#resolveHost(namespace, target, 0);
    } catch (error) {
      if (!(error instanceof Forbidden)) throw error;
      // Callers do not retry `Forbidden`, so confirm it without the cache.
      const lookup = this.#options.lookup.withEmptyCache();
      return new Guard({ ...this.#options, lookup }).#resolveHost(namespace, target, 0);
    }
  }

  async #resolveHost(namespace: string, target: Target, hops: number): Promise<Target> {
    const { port } = target;
    const host = target.host.toLowerCase().replace(/^\[(.*)\]$/, '$1');
    if (isIP(host)) return this.#resolveAddress(namespace, { host, port });
    if (/(^|\.)localhost\.?$/.test(host)) return this.#resolveAddress(namespace, { host: '127.0.0.1', port });

    const { services, external } = parseHost(host, namespace);
    for (const name of services) {
      const service = await this.#findService(name, external);
      if (!service) continue;
      this.#assertServiceAllowed(namespace, service);
      const alias = service.spec?.type === 'ExternalName' && service.spec.externalName;
      if (!alias) return this.#chooseEndpoint(service, port, name.hostname);
      if (hops === maxExternalNameHops) throw new Unreachable(`the ExternalName Services behind ${host} form a loop`);
      return this.#resolveHost(namespace, { host: alias, port }, hops + 1);
    }
    if (!external) throw new Unreachable(`Service ${services[0] ? keyOf(services[0]) : host} does not exist`);
    const addresses = await this.#queryDns(host);
    const checked = await Promise.all(
      addresses.map((address) => this.#resolveAddress(namespace, { host: address, port })),
    );
    return checked[0]!;
  }

  async #resolveAddress(namespace: string, { host, port }: Target): Promise<Target> {
    const address = canonicalAddress(host);
    if (await this.#isAllowed(namespace, address)) return { host: address, port };
    const service = await this.#options.lookup.serviceAt(namespace, address);
    if (service) return this.#chooseEndpoint(service, port);
    throw notAllowed(address, namespace);
  }

  async #isAllowed(namespace: string, address: string): Promise<boolean> {
    if (isPublic(address) || isWithin(address, this.#options.allow)) return true;
    return (await this.#options.lookup.podsAt(namespace, address)).some((pod) => ownsAddress(pod, address));
  }

  async #findService(name: ServiceName, external: boolean): Promise<Service | undefined> {
    try {
      return await this.#options.lookup.service(name);
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      // An operator that is limited to some namespaces cannot check whether example.com is a Service in the namespace
      // "com", so a name that may be external falls through to DNS.
      if (external) return undefined;
      throw new Forbidden(`the operator may not read Service ${keyOf(name)}`);
    }
  }

  #assertServiceAllowed(namespace: string, { metadata, spec }: Service): void {
    const allowedFrom = metadata.annotations?.[optInAnnotation]?.split(/[\s,]+/) ?? [];
    if (metadata.namespace === namespace || allowedFrom.includes(namespace) || allowedFrom.includes('*')) return;
    if (spec?.clusterIPs?.some((address) => isIP(address) && isWithin(address, this.#options.allow))) return;
    throw new Forbidden(
      `Service ${keyOf(metadata)} is in another namespace: its owner can annotate it ${optInAnnotation}=${namespace}`,
    );
  }

  async #chooseEndpoint({ metadata, spec }: Service, port: number, hostname?: string): Promise<Target> {
    const { lookup } = this.#options;
    const { namespace } = metadata;
    const isHeadless = spec?.clusterIP === 'None';
    const servicePort = spec?.ports?.find((it) => it.port === port && it.protocol === 'TCP');
    if (!servicePort && !isHeadless) throw new Unreachable(`Service ${keyOf(metadata)} has no port ${port}`);

    const ready = (await lookup.endpoints(metadata)).flatMap(({ addressType, ports, endpoints }) => {
      const targetPort = isHeadless
        ? port
        : ports?.find(({ name }) => (name ?? '') === (servicePort?.name ?? ''))?.port;
      if (!targetPort || addressType === 'FQDN') return [];
      return (endpoints ?? [])
        .filter((it) => it.conditions?.ready !== false && (!hostname || it.hostname === hostname))
        .map(({ addresses, targetRef }) => ({
          host: canonicalAddress(addresses[0]!),
          port: targetPort,
          podName: targetRef?.name,
        }));
    });
    const chosen = ready[Math.floor(Math.random() * ready.length)];
    const noEndpoint = new Unreachable(`Service ${keyOf(metadata)} has no ready endpoint`);
    if (!chosen) throw noEndpoint;
    const { podName, ...target } = chosen;
    const pod = podName ? await lookup.pod({ namespace, name: podName }) : undefined;
    if ((pod && ownsAddress(pod, target.host)) || (await this.#isAllowed(namespace, target.host))) return target;
    // An EndpointSlice can briefly list a pod that is gone. That is retried instead of forbidden; no connection is made
    // in either case.
    throw podName && !pod?.spec?.hostNetwork ? noEndpoint : notAllowed(target.host, namespace);
  }

  async #queryDns(host: string): Promise<string[]> {
    const { resolver } = this.#options;
    const answers = await Promise.allSettled([resolver.resolve4(host), resolver.resolve6(host)]);
    const addresses = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
    if (addresses.length === 0) throw new Unreachable(`${host} is not a Service, and DNS has no address for it`);
    return addresses;
  }
}

/**
 * Whether the address belongs to this pod now. A terminated pod still lists an address that may have been reused, and a
 * pod on the host network lists the node's.
 */
function ownsAddress({ spec, status }: Pod, address: string): boolean {
  const isLive = status?.phase === 'Running' || status?.phase === 'Pending';
  return isLive && !spec?.hostNetwork && (status.podIPs ?? []).some(({ ip }) => ip === address);
}

function notAllowed(address: string, namespace: string): Forbidden {
  return new Forbidden(
    `${address} is not public, nor a pod or Service of the namespace ${namespace}: an administrator can allow it with --probe-allow`,
  );
}
