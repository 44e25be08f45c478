/** The parts of a spec that say where a workspace comes from. */
import type { V1PodSecurityContext } from '@kubernetes/client-node';
import * as z from 'zod';
import { objectName, opaque, rules, text } from './fields.ts';
import { computeResources } from './pod-fields.ts';

function secretRef(description: string): z.ZodType<{ name: string }> {
  return z.object({ name: objectName('The name of the Secret.') }).describe(description);
}

const host = '([-.a-zA-Z0-9]+|[[][0-9a-fA-F:]+[]])';
const user = '[a-zA-Z0-9][-_.%a-zA-Z0-9]*@';

export const git = z
  .object({
    url: text('The repository, over HTTPS or SSH.', 2048).meta(
      rules({
        rule: `self.matches('^((https?|ssh|git)://(${user})?${host}(:[0-9]{1,5})?/|${user}${host}:)[!-~]+$')`,
        message: 'write a URL such as https://host/path.git or git@host:path.git, and put any password in secretRef',
      }),
    ),
    revision: text('The branch, tag or commit to clone; the default branch when unset. A checkout is never reset.')
      .meta(
        rules({ rule: "self.matches('^[^-+ :*][^ :*]*$')", message: 'write the name of a branch, a tag or a commit' }),
      )
      .optional(),
    configPath: text(
      'The devcontainer.json to use, if there are several or it is in no standard place.',
      1024,
    ).optional(),
    secretRef: secretRef(
      'Holds `username` and `password` (and perhaps `ca.crt`), or `ssh-privatekey` and `known_hosts`.',
    ).optional(),
    shareCredentials: z
      .boolean()
      .optional()
      .describe('Lets git inside the workspace use the Secret, so that it can push.'),
  })
  .meta(
    rules({
      rule: '!has(self.shareCredentials) || !self.shareCredentials || has(self.secretRef)',
      message: 'shareCredentials needs secretRef',
    }),
  )
  .describe('The repository to clone, whose own devcontainer.json is run.');

/** Beside a poolRef, the URL is the template's. */
export const gitWithOptionalUrl = git.partial({ url: true }).meta(git.meta()!);

export const config = z
  .looseObject({ image: text('The image to run. It needs `/bin/sh`.', 1024).optional() })
  .describe("Keys of devcontainer.json, laid over the repository's.");

export const build = z
  .object({
    registry: text("Built images go to `<registry>/<namespace>`. The operator's --build-registry when unset.").meta(
      rules({
        rule: `self.matches('^${host}(:[0-9]{1,5})?(/[a-z0-9][-_.a-z0-9]*)*$')`,
        message: 'write a host and perhaps a path, such as registry.example.com/dev, without https:// or a tag',
      }),
    ),
    pushSecretRef: secretRef('Holds `.dockerconfigjson` for the registry, and perhaps `ca.crt`.'),
    resources: computeResources.describe(
      'The compute resources of the pods that clone and build. Unset, they request 100m and 128Mi.',
    ),
    securityContext: opaque<V1PodSecurityContext>(
      "Laid over a build pod's security context, for seccomp or AppArmor profiles.",
    ),
  })
  .partial()
  .describe('How Dockerfiles and Features are built.');

export const resolved = z
  .object({
    commit: z.string().describe('The commit of the checkout.'),
    configPath: z.string().describe('The devcontainer.json that was read.'),
    image: z.string().describe('The image, with its digest if its registry could be read.'),
    remoteUser: z.string().describe('The user of lifecycle commands, if that can be told from outside the image.'),
    workspaceFolder: z.string().describe('The folder in which commands start.'),
  })
  .partial()
  .describe('What the spec was found to mean. It is pinned until an edit or a requested restart.');
