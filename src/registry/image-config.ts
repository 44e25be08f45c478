import * as z from 'zod';
import type { ImageConfig } from '../definition/types.ts';
import { parseReference } from './reference.ts';
import { RegistrySession, type RegistryAccess } from './session.ts';

/** As images and nodes name it. */
export const processArchitecture = process.arch === 'x64' ? 'amd64' : process.arch;

const maxConfigBytes = 64 * 1024;

const pointer = z.string().regex(/^[a-z\d]+:[\da-f]+$/);
const platform = z.object({ os: z.string(), architecture: z.string() });
const manifest = z.object({ config: z.object({ digest: pointer }) });
const index = z.object({ manifests: z.array(z.object({ digest: pointer, platform: platform.optional() })).nonempty() });
const list = z.array(z.string()).nullish();
const configBlob = z.object({
  config: z
    .object({
      User: z.string().nullish(),
      Env: list,
      Entrypoint: list,
      Cmd: list,
      WorkingDir: z.string().nullish(),
      Labels: z.record(z.string(), z.string()).nullish(),
    })
    .nullish(),
});

/** What an image says about itself, read from its registry without fetching a layer. */
export async function readImageConfig(image: string, access: RegistryAccess): Promise<ImageConfig> {
  const reference = parseReference(image);
  const session = new RegistrySession(reference, access);
  const { value: top, digest } = await session.read(`manifests/${reference.version}`, z.union([manifest, index]));
  const own = 'config' in top ? top : (await session.read(`manifests/${choose(top)}`, manifest)).value;
  const { config } = (await session.read(`blobs/${own.config.digest}`, configBlob)).value;
  const result = {
    digest,
    user: config?.User || undefined,
    env: config?.Env ?? [],
    entrypoint: config?.Entrypoint ?? [],
    cmd: config?.Cmd ?? [],
    workingDir: config?.WorkingDir || undefined,
    metadata: config?.Labels?.['devcontainer.metadata'],
  };
  if (JSON.stringify(result).length > maxConfigBytes) throw new Error('its configuration is larger than 64 KiB');
  return result;
}

/** The node is not known yet. An image's variants agree on what is read here, so this machine's kind will do. */
function choose({ manifests }: z.infer<typeof index>): string {
  const linux = manifests.filter((entry) => entry.platform?.os === 'linux');
  return (linux.find((entry) => entry.platform?.architecture === processArchitecture) ?? linux[0] ?? manifests[0]!)
    .digest;
}

export function unreadableLabelNotice(image: string, cause: string): string {
  return `the label of ${image} could not be read (${cause}), so what it sets, such as remoteUser, is not applied`;
}
