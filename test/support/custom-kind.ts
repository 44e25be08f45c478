import { client, kind } from './world.ts';

/** Creates a CRD that accepts any content, and resolves with its name. */
export async function defineKind({ apiVersion, kind: name, plural }, subresources?) {
  const [group, version] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const { metadata } = await client.create(kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition'), undefined, {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: name, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources }],
    },
  });
  return metadata.name;
}
