/** Checks at start-up for installation mistakes that no retry would fix. */
import type { V1APIResourceList } from '@kubernetes/client-node';
import { resources } from './api/crd.ts';
import { group, version } from './api/resource.ts';
import { messageOf, UserError } from './errors.ts';
import { ignoreNotFound, type KubeClient } from './kube/client.ts';
import { pathOf, pods, volumes, type Kind, type Ref } from './kube/objects.ts';
import { leases } from './kube/leadership.ts';
import { hasCode } from './kube/transport.ts';
import { children } from './workspace/children/list.ts';

export async function preflight(client: KubeClient, lease: Ref, namespaces: string[] | undefined): Promise<void> {
  const { server } = client.config.getCurrentCluster()!;
  const mayList = (kind: Kind<unknown>, namespace?: string): Promise<unknown> =>
    client.json({ path: pathOf(kind, { namespace }), query: { limit: 1 } });
  try {
    const served = await client.json<V1APIResourceList>({ path: `/apis/${group}/${version}` }).catch(ignoreNotFound);
    const missing = resources.filter(({ plural }) => !served?.resources.some(({ name }) => name === plural));
    if (missing.length > 0) {
      const names = missing.map(({ plural }) => `${plural}.${group}`).join(', ');
      throw new UserError(`the cluster lacks the CRDs ${names}: install them with "kubectl apply -f crds/"`);
    }
    const kinds = [...resources, pods, volumes, ...children.map(({ kind }) => kind)];
    await Promise.all(
      (namespaces ?? [undefined]).flatMap((namespace) => kinds.map((kind) => mayList(kind, namespace))),
    );
    const path = pathOf(leases, { namespace: lease.namespace });
    await client.json({ method: 'POST', path, query: { dryRun: 'All' }, body: { metadata: lease } });
  } catch (error) {
    // The dry run conflicts with a Lease that already exists.
    if (hasCode(error, 409)) return;
    if (error instanceof UserError) throw error;
    if (hasCode(error, 404)) throw new UserError(`cannot create the Lease (${error.message}): check --lease-namespace`);
    throw new UserError(`cannot use the cluster at ${server}: ${messageOf(error)}`);
  }
}
