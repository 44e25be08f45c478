/**
 * Turns a host that a tenant named into the one address that the operator may dial for them.
 *
 * Allowed are public addresses, `--probe-allow`, the pods and Services of the tenant's namespace, and Services that
 * opt in. The caller dials exactly the address returned, so a DNS answer that changes gains nothing. A Service is
 * dialled at one of its endpoints, not at its cluster IP, because its owner can point it anywhere.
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

export class Forbidden extends Error {}

/** There is nothing to dial now. There may be later. */
export class Unreachable extends Error {}

export interface GuardOptions {
  lookup: ClusterLookup;
  /** Not `dns.lookup`: a few slow names would use up the threads that it shares with everything else. */
  resolver: Pick<Resolver, 'resolve4' | 'resolve6'>;
  allow: Cidr[];
}

/** For an address that no tenant chose. */
export const unguarded: Pick<Guard, 'resolve'> = { resolve: async (_namespace, target) => target };

const maxAliases = 4;

export class Guard {
  readonly #options: GuardOptions;

  constructor(options: GuardOptions) {
    this.#options = options;
  }

  /** Resolves with a target whose host is an address. Rejects with `Forbidden` or `Unreachable`. */
  async resolve(namespace: string, target: Target): Promise<Target> {
    try {
      return await this.#byName(namespace, target, 0);
    } catch (error) {
      if (!(error instanceof Forbidden)) throw error;
      // A refusal is final, so it must not rest on a remembered answer.
      const lookup = this.#options.lookup.fresh();
      return new Guard({ ...this.#options, lookup }).#byName(namespace, target, 0);
    }
  }

  async #byName(namespace: string, target: Target, aliases: number): Promise<Target> {
    const { port } = target;
    const host = target.host.toLowerCase().replace(/^\[(.*)\]$/, '$1');
    if (isIP(host)) return this.#byAddress(namespace, { host, port });
    if (/(^|\.)localhost\.?$/.test(host)) return this.#byAddress(namespace, { host: '127.0.0.1', port });

    const { services, external } = parseHost(host, namespace);
    for (const name of services) {
      const service = await this.#findService(name, external);
      if (!service) continue;
      this.#admit(namespace, service);
      const alias = service.spec?.type === 'ExternalName' && service.spec.externalName;
      if (!alias) return this.#toEndpoint(service, port, name.hostname);
      if (aliases === maxAliases) throw new Unreachable(`the ExternalName Services behind ${host} lead in a circle`);
      return this.#byName(namespace, { host: alias, port }, aliases + 1);
    }
    if (!external) throw new Unreachable(`Service ${services[0] ? keyOf(services[0]) : host} does not exist`);
    const addresses = await this.#lookUp(host);
    const checked = await Promise.all(addresses.map((address) => this.#byAddress(namespace, { host: address, port })));
    return checked[0]!;
  }

  async #byAddress(namespace: string, { host, port }: Target): Promise<Target> {
    const address = canonicalAddress(host);
    if (await this.#mayDial(namespace, address)) return { host: address, port };
    const service = await this.#options.lookup.serviceAt(namespace, address);
    if (service) return this.#toEndpoint(service, port);
    throw notAllowed(address, namespace);
  }

  async #mayDial(namespace: string, address: string): Promise<boolean> {
    if (isPublic(address) || isWithin(address, this.#options.allow)) return true;
    return (await this.#options.lookup.podsAt(namespace, address)).some((pod) => holds(pod, address));
  }

  async #findService(name: ServiceName, external: boolean): Promise<Service | undefined> {
    try {
      return await this.#options.lookup.service(name);
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      // Installed for a few namespaces, the operator may not ask whether example.com is a Service in "com".
      if (external) return undefined;
      throw new Forbidden(`the operator may not read Service ${keyOf(name)}`);
    }
  }

  #admit(namespace: string, { metadata, spec }: Service): void {
    const invited = metadata.annotations?.[optInAnnotation]?.split(/[\s,]+/) ?? [];
    if (metadata.namespace === namespace || invited.includes(namespace) || invited.includes('*')) return;
    if (spec?.clusterIPs?.some((address) => isIP(address) && isWithin(address, this.#options.allow))) return;
    throw new Forbidden(
      `Service ${keyOf(metadata)} is in another namespace: its owner can annotate it ${optInAnnotation}=${namespace}`,
    );
  }

  async #toEndpoint({ metadata, spec }: Service, port: number, hostname?: string): Promise<Target> {
    const { lookup } = this.#options;
    const { namespace } = metadata;
    const isHeadless = spec?.clusterIP === 'None';
    const served = spec?.ports?.find((it) => it.port === port && it.protocol === 'TCP');
    if (!served && !isHeadless) throw new Unreachable(`Service ${keyOf(metadata)} has no port ${port}`);

    const ready = (await lookup.endpoints(metadata)).flatMap(({ addressType, ports, endpoints }) => {
      const targetPort = isHeadless ? port : ports?.find(({ name }) => (name ?? '') === (served?.name ?? ''))?.port;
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
    if ((pod && holds(pod, target.host)) || (await this.#mayDial(namespace, target.host))) return target;
    // An endpoint outlives its pod for a moment. That is no offence, and nothing is sent either way.
    throw podName && !pod?.spec?.hostNetwork ? noEndpoint : notAllowed(target.host, namespace);
  }

  async #lookUp(host: string): Promise<string[]> {
    const { resolver } = this.#options;
    const answers = await Promise.allSettled([resolver.resolve4(host), resolver.resolve6(host)]);
    const addresses = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
    if (addresses.length === 0) throw new Unreachable(`${host} is no Service, and DNS has no address for it`);
    return addresses;
  }
}

/** A pod that has ended still shows its address, which may be another's by now. One on the host's network has the node's. */
function holds({ spec, status }: Pod, address: string): boolean {
  const isLive = status?.phase === 'Running' || status?.phase === 'Pending';
  return isLive && !spec?.hostNetwork && (status.podIPs ?? []).some(({ ip }) => ip === address);
}

function notAllowed(address: string, namespace: string): Forbidden {
  return new Forbidden(
    `${address} is not public, nor a pod or Service of the namespace ${namespace}: an administrator can allow it with --probe-allow`,
  );
}
