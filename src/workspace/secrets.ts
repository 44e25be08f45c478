import type { KubeClient } from '../kube/client.ts';
import { secrets } from '../kube/objects.ts';
import { lineRedactor, type Redact } from '../redact.ts';
import type { Workspace } from './workspace.ts';

/** Masking runs in the operator, and costs the text's length times the secrets'. */
export const maxSecretCharacters = 16 * 1024;
const maxSecretLines = 256;

/** Empty if there is no such Secret. */
export async function readSecret(client: KubeClient, namespace: string, name: string): Promise<Record<string, string>> {
  const { data = {} } = (await client.get(secrets, { namespace, name })) ?? {};
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
}

/** Masks every Secret value that the workspace's pods were given. Rejects if those are too many. */
export async function redactorFor(client: KubeClient, { namespace, settings }: Workspace): Promise<Redact> {
  const { env = [], envFrom = [], git } = settings;
  const used: ({ name?: string; key?: string } | undefined)[] = [
    ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef),
    ...envFrom.map(({ secretRef }) => secretRef),
    ...['password', 'ssh-privatekey'].map((key) => ({ ...git?.secretRef, key })),
  ];
  const values: string[] = [];
  for (const [name, references] of Map.groupBy(used, (reference) => reference?.name)) {
    const data = name ? Object.entries(await readSecret(client, namespace, name)) : [];
    const given = data.filter(([key]) => references.some((reference) => (reference!.key ?? key) === key));
    values.push(...given.map(([, value]) => value));
  }
  const text = values.join('\n');
  if (text.length > maxSecretCharacters || text.split('\n').length > maxSecretLines)
    throw new Error('too much to mask');
  return lineRedactor(values);
}
