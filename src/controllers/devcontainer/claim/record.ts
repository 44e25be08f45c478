/**
 * What a DevContainer with a poolRef took from its pool, kept in an annotation of its volume. That is why an edit or the
 * deletion of the pool touches nothing that was claimed.
 */
import * as z from 'zod';
import type { DevContainerSpec, Template } from '../../../api/devcontainer.ts';
import type { Pool } from '../../../api/pool.ts';
import { group } from '../../../api/resource.ts';
import type { Volume } from '../../../kube/objects.ts';
import { parseJson } from '../../../text.ts';

const annotation = `${group}/claim`;

const schema = z.object({
  uid: z.string(),
  /** The template is read from the pool again when this changes. */
  key: z.string(),
  template: z.custom<Template>((value) => typeof value === 'object' && value !== null),
  /** The claimant's `podHash` when it took a member. */
  podHash: z.string().optional(),
});

export type Claim = z.infer<typeof schema>;

export function claimOn(volume: Volume | undefined): Claim | undefined {
  const text = volume?.metadata.annotations?.[annotation];
  return text === undefined ? undefined : parseJson(text, schema);
}

export function claimAnnotations(claim: Claim | undefined): Record<string, string> {
  return claim ? { [annotation]: JSON.stringify(claim) } : {};
}

/** The recorded claim, with the pool's current template if a restart was requested since and the pool still exists. */
export function currentClaim(
  uid: string,
  key: string,
  pool: Pool | undefined,
  volume: Volume | undefined,
): Claim | undefined {
  const recorded = claimOn(volume);
  if (!pool || (recorded?.uid === uid && recorded.key === key)) return recorded && { ...recorded, uid, key };
  const { template } = pool.spec;
  if (recorded?.uid !== uid) return { uid, key, template };
  // A restart must not bring the deletion forward, so these keep their values from the claim.
  const { ttl, storage } = recorded.template;
  return { uid, key, template: { ...template, ttl, storage } };
}

/** The claimant's own fields, laid over the template. */
export function mergeWithTemplate(own: DevContainerSpec, template: Template | undefined): DevContainerSpec {
  const inherited = template?.env?.filter(({ name }) => !own.env?.some((it) => it.name === name));
  return {
    ...template,
    ...own,
    git: template?.git && { ...template.git, ...own.git },
    env: own.env ? [...(inherited ?? []), ...own.env] : inherited,
    storage: { ...template?.storage, ...own.storage },
  };
}
