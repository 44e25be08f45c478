/** Stores a ConnectivityRecord in the user's state folder. It is only informative, so errors are ignored. */
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { stateFolder } from '../../state-folder.ts';
import { fingerprint, parseJson } from '../../text.ts';
import type { Target } from '../cluster/connection.ts';
import type { ConnectivityRecord } from './connectivity.ts';

const schema = z.object({ failures: z.int(), answeredAt: z.number().optional(), local: z.boolean().optional() });

export async function updateConnectivity(
  { client, namespace, name }: Target,
  change: (record: ConnectivityRecord) => ConnectivityRecord,
): Promise<{ before: ConnectivityRecord; after: ConnectivityRecord }> {
  const path = join(stateFolder(), 'links', fingerprint([client.config.getCurrentCluster()!.server, namespace, name]));
  const before = parseJson(await readFile(path, 'utf8').catch(() => ''), schema) ?? { failures: 0 };
  const after = change(before);
  await writeAtomically(path, JSON.stringify(after)).catch(() => {});
  return { before, after };
}

async function writeAtomically(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}`, text);
  await rename(`${path}.${process.pid}`, path);
}
