import * as z from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { rules, text } from './fields.ts';
import { berthKind, type Resource } from './resource.ts';

/** The most characters of an encrypted response. etcd stores objects of up to about 1.5 MB. */
export const maxResponseLength = 512 * 1024;

/**
 * The admission policy splits the path at its slashes to learn which object is asked about. The pattern allows no "..",
 * percent sign or question mark, so the operator cannot read the path differently.
 */
const pathPattern = '^(health|(devcontainers|watchers)(/[a-z0-9][-.a-z0-9]*(/(transitions|attempts))?)?)$';

const spec = z
  .object({
    path: text(
      'What to read: `health`, or a history route of the HTTP API, such as `watchers/gate/attempts`.',
      300,
    ).meta(
      rules({
        rule: `self.matches('${pathPattern}')`,
        message: 'write health, or a history route such as devcontainers/NAME/transitions',
      }),
    ),
    query: z.string().max(2048).optional().describe("The route's query string, without the question mark."),
    publicKey: z
      .string()
      .regex(/^[-\w]{43}$/)
      .describe('The X25519 public key that the response is encrypted to, in base64url.'),
  })
  .meta({
    description: 'One read of the history of this namespace.',
    ...rules({ rule: 'self == oldSelf', message: 'a HistoryRequest cannot be changed: create another' }),
  });

const status = z
  .object({
    observedGeneration: z.int().describe('The generation that the operator responded to, or -1.'),
    response: z
      .string()
      .max(maxResponseLength)
      .describe('The HTTP status and JSON body as `{status, body}`, in a compact JWE (ECDH-ES, A256GCM, DEF).'),
  })
  .partial()
  .describe("The operator's response.");

export interface HistoryRequest extends KubeObject {
  spec: z.infer<typeof spec>;
  status: z.infer<typeof status>;
}

export const historyRequests: Resource<HistoryRequest> = {
  ...berthKind('HistoryRequest'),
  description:
    'How the `berth` command reads the history without sending credentials to the operator. ' +
    'The command creates and deletes it, and the operator deletes it after 30 seconds at the latest.',
  isTransient: true,
  spec,
  status,
  columns: [{ name: 'Path', type: 'string', jsonPath: '.spec.path' }],
};
