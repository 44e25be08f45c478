import * as z from 'zod';
import { parseJson } from '../text.ts';
import { dockerHub } from './reference.ts';

/** The key of a Secret of type `kubernetes.io/dockerconfigjson`. */
export const dockerConfigKey = '.dockerconfigjson';

/** Base64 of `user:password`, by registry host. */
export type Credentials = ReadonlyMap<string, string>;

const entry = z.object({ auth: z.string(), username: z.string(), password: z.string() }).partial();
const dockerConfig = z.object({ auths: z.record(z.string(), entry) });

/** Merges Docker configuration files. A later file wins, and a malformed one is skipped, as the kubelet does. */
export function credentialsOf(files: string[]): Credentials {
  const entries = files.flatMap((file) => Object.entries(parseJson(file, dockerConfig)?.auths ?? {}));
  return new Map(
    entries.map(([address, { auth, username, password }]) => {
      const host = address.replace(/^https?:\/\/|\/.*$/g, '').replace(/^(index|registry-1)\.docker\.io$/, dockerHub);
      return [host, auth || Buffer.from(`${username}:${password}`).toString('base64')];
    }),
  );
}

export function dockerConfigOf(credentials: Credentials): string {
  return JSON.stringify({ auths: Object.fromEntries([...credentials].map(([host, auth]) => [host, { auth }])) });
}
