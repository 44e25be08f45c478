/** Generates each CustomResourceDefinition from its resource's Zod schema. */
import * as z from 'zod';
import { devContainers } from './devcontainer.ts';
import { rules } from './fields.ts';
import { historyRequests } from './history-request.ts';
import { pools } from './pool.ts';
import { projectConfigs } from './project-config.ts';
import { group, version, type Resource } from './resource.ts';
import { watchers } from './watcher.ts';

export const resources: Resource[] = [devContainers, watchers, pools, projectConfigs, historyRequests];

export function customResourceDefinition(resource: Resource): object {
  const { kind, plural, shortNames, isTransient, status, scale, columns } = resource;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: {
        kind,
        plural,
        singular: kind.toLowerCase(),
        shortNames,
        categories: isTransient ? undefined : ['berth'],
      },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: status && { status: {}, scale },
          additionalPrinterColumns: [
            ...columns,
            { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
          ],
          schema: { openAPIV3Schema: objectSchema(resource) },
        },
      ],
    },
  };
}

export function objectSchema({ description, spec, status, rules: objectRules }: Resource): object {
  return {
    type: 'object',
    description,
    required: ['spec'],
    ...(objectRules && rules(...objectRules)),
    properties: {
      apiVersion: { type: 'string', description: 'The version of this schema.' },
      kind: { type: 'string', description: 'The kind of this object.' },
      metadata: { type: 'object' },
      spec: structuralSchema(spec),
      // The default matters: kstatus and Argo CD treat an object without a status as healthy. The map is atomic because
      // only the operator writes it, so the API server need not track a manager for each field.
      status: status && {
        ...structuralSchema(status),
        'x-kubernetes-map-type': 'atomic',
        default: { observedGeneration: -1 },
      },
    },
  };
}

/** Converts a Zod schema to a structural schema, the subset of OpenAPI that a CRD accepts. */
function structuralSchema(schema: z.ZodType): object {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    override: ({ jsonSchema: node }) => {
      const additional = node.additionalProperties;
      const isOpen = typeof additional === 'object' && Object.keys(additional).length === 0;
      if (isOpen) node['x-kubernetes-preserve-unknown-fields'] = true;
      if (isOpen || additional === false) delete node.additionalProperties;
      if (node['x-kubernetes-int-or-string']) delete node.anyOf;
      if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
    },
  });
}
