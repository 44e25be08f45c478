/** The schemas of a Watcher's checks. */
import * as z from 'zod';
import { count, exactlyOneOf, objectName, rules, stringMap, text } from './fields.ts';

const secretKeyRef = z
  .object({ name: objectName('The name of the Secret.'), key: text('The key in the Secret.') })
  .describe('A key of a Secret in this namespace. It is read again for each attempt.');

const header = z
  .object({
    name: text('The name of the header.').meta(
      rules({ rule: "self.matches('^[-A-Za-z0-9_.]+$')", message: 'write a header name such as X-Api-Key' }),
    ),
    value: z
      .string()
      .max(8192)
      .optional()
      .describe('Its value. It is kept in the history, so use valueFrom for secrets.'),
    valueFrom: z.object({ secretKeyRef }).optional().describe('Where a secret value comes from.'),
  })
  .meta(rules(exactlyOneOf('value', 'valueFrom')))
  .describe('One header.');

const http = z
  .object({
    url: text('The URL. A Service of this namespace can be named by its name alone.', 2048).meta(
      rules(
        { rule: "self.matches('^https?://[^/?#]+')", message: 'write a URL that starts with http:// or https://' },
        {
          rule: "!self.matches('^https?://[^/?#]*@')",
          message: 'keep credentials out of the URL: use a header with valueFrom.secretKeyRef',
        },
      ),
    ),
    method: z
      .enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'])
      .optional()
      .describe('The method; GET by default.'),
    headers: z.array(header).max(16).optional().describe('Headers to send.'),
    body: z.string().max(65_536).optional().describe('The body to send.'),
    caBundle: text("Certificates to trust instead of the public ones, as PEM or PEM's base64.", 65_536).optional(),
    expectStatus: z
      .array(count('A status code.', 200, 599))
      .min(1)
      .max(64)
      .optional()
      .describe('The status codes that can count as met; any 2xx by default. Redirects are not followed.'),
  })
  .describe('Send an HTTP request. Expressions see `status`, `headers`, `body` (parsed JSON) and `text`.');

const tcp = z
  .object({ host: text('A Service, host name or address.'), port: count('The port.', 1, 65_535) })
  .describe('Open a TCP connection.');

export const commandWords = z
  .array(z.string().max(16_384).describe('One word.'))
  .min(1)
  .max(256)
  .describe('The program and its arguments. No shell interprets them.');

const exec = z
  .object({
    devContainer: objectName('A DevContainer in this namespace.').optional(),
    pod: objectName('A pod in this namespace.').optional(),
    container: objectName("The pod's container; its default one when unset.").optional(),
    command: commandWords,
  })
  .meta(
    rules(exactlyOneOf('devContainer', 'pod'), {
      rule: '!has(self.container) || has(self.pod)',
      message: 'container goes with pod; leave it out for a devContainer',
    }),
  )
  .describe('Run a command. Expressions see `exitCode`, `stdout` and `stderr`.');

const requirement = z
  .object({
    key: text('The label.', 317),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label is compared.'),
    values: z.array(z.string().max(63).describe('One value.')).max(64).optional().describe('For In and NotIn.'),
  })
  .meta(
    rules({
      rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      message: 'give values for In and NotIn, and none for Exists and DoesNotExist',
    }),
  )
  .describe('One requirement.');

const selector = z
  .object({
    matchLabels: stringMap('Labels that each object has.'),
    matchExpressions: z.array(requirement).max(32).describe('Requirements that each object meets.'),
  })
  .partial()
  .describe(
    'Selects the objects by label, leaving out those being deleted. All must be ready, and there must be at least one.',
  );

const resource = z
  .object({
    apiVersion: text('The API version, such as batch/v1.').meta(
      rules({
        rule: "self.matches('^([a-z0-9][-.a-z0-9]*/)?[a-z][a-z0-9]*$')",
        message: 'write an API version such as v1 or batch/v1',
      }),
    ),
    kind: text('The kind, such as Job. It must be namespaced.', 63),
    name: text('The name of the object, in this namespace.').optional(),
    selector: selector.optional(),
  })
  .meta(
    rules(exactlyOneOf('name', 'selector'), {
      rule: "self.apiVersion != 'v1' || self.kind != 'Secret'",
      message: 'a Secret cannot be watched; watch the object that produces it',
    }),
  )
  .describe('Watch Kubernetes objects. Expressions see `object` (with name) and `objects`.');

/** Every kind of check, by its field in a Watcher's spec. `checks/kinds.ts` must have an entry for each. */
export const checks = { http, tcp, exec, resource };

export type CheckName = keyof typeof checks;
export type CheckSpec<Name extends CheckName> = z.infer<(typeof checks)[Name]>;
