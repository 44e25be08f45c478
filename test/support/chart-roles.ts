/** Gives a world's operator the roles that the chart would give it in that one namespace, and no more. */
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { kubeconfigOf } from './users.ts';
import { until } from './wait.ts';
import { client, kind } from './world.ts';

const rbac = 'rbac.authorization.k8s.io';
const manifests = parseAllDocuments(readFileSync('deploy/operator.yaml', 'utf8')).map((document) => document.toJS());
const rulesOf = (name) => manifests.find((it) => it.rules && it.metadata.name === name).rules;

/** Pass this as a world's `login` option. It resolves with the path of a kubeconfig. */
export async function chartRoles(w) {
  const { namespace } = w;
  const { uid } = (await client.get(kind('v1', 'Namespace'), { name: namespace })).metadata;
  const metadata = {
    name: namespace,
    ownerReferences: [{ apiVersion: 'v1', kind: 'Namespace', name: namespace, uid }],
  };
  await client.create(kind(`${rbac}/v1`, 'ClusterRole'), undefined, { metadata, rules: rulesOf('berth-reviews') });
  await client.create(kind(`${rbac}/v1`, 'ClusterRoleBinding'), undefined, {
    metadata,
    roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: namespace },
    subjects: [{ kind: 'ServiceAccount', name: 'operator', namespace }],
  });
  const token = await w.token('operator', ['berth-operator', 'berth-checks', 'berth-lease'].flatMap(rulesOf));

  // A new role takes a moment to reach the authorizer.
  const spec = {
    user: `system:serviceaccount:${namespace}:operator`,
    resourceAttributes: { namespace, verb: 'list', resource: 'pods' },
  };
  const reviews = kind('authorization.k8s.io/v1', 'SubjectAccessReview');
  await until(async () => (await client.create(reviews, undefined, { spec })).status.allowed);
  return kubeconfigOf(w, { token });
}
