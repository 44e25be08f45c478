import { UserError } from '../../errors.ts';
import type { KubeClient } from '../../kube/client.ts';

interface Discovery {
  items: {
    metadata: { name?: string };
    versions: {
      version: string;
      resources?: {
        resource: string;
        singularResource: string;
        shortNames?: string[];
        responseKind?: { kind: string };
      }[];
    }[];
  }[];
}

const headers = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };

/** Resolves a resource type as kubectl does: `job`, `deploy` or `rollouts.argoproj.io`. */
export async function findKind(client: KubeClient, type: string): Promise<{ apiVersion: string; kind: string }> {
  const [typeName, ...rest] = type.toLowerCase().split('.');
  const responses = await Promise.all(['/api', '/apis'].map((path) => client.json<Discovery>({ path, headers })));
  // Groups and versions come in the order of the server's preference.
  for (const {
    metadata: { name: group },
    versions,
  } of responses.flatMap(({ items }) => items)) {
    if (rest.length > 0 && rest.join('.') !== group) continue;
    for (const { version, resources = [] } of versions) {
      const found = resources.find((it) =>
        [it.resource, it.singularResource, ...(it.shortNames ?? [])].includes(typeName!),
      );
      if (found?.responseKind)
        return { apiVersion: group ? `${group}/${version}` : version, kind: found.responseKind.kind };
    }
  }
  throw new UserError(`the cluster has no resource type "${type}": see "kubectl api-resources"`);
}
