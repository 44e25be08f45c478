/** The `http` check: sends one request for each attempt. */
import { X509Certificate } from 'node:crypto';
import type { CheckSpec } from '../api/checks.ts';
import { messageOf } from '../errors.ts';
import { secrets } from '../kube/objects.ts';
import { Unreachable } from '../egress/guard.ts';
import { guardedRequest } from '../egress/request.ts';
import { redactor } from '../redact.ts';
import { InvalidTarget, type Check, type CheckContext } from './check.ts';

type Spec = CheckSpec<'http'>;
type Header = NonNullable<Spec['headers']>[number];

const maxBytes = 1024 * 1024;
const maxSecretLength = 8192;

export function httpCheck(spec: Spec, context: CheckContext): Check {
  validate(spec);
  return {
    async ask(signal) {
      const resolved = await Promise.all((spec.headers ?? []).map((header) => resolveHeader(header, context, signal)));
      const secretValues = resolved.filter(({ isSecret }) => isSecret).map(({ value }) => value);
      const byName = Object.entries(Object.groupBy(resolved, ({ name }) => name.toLowerCase()));
      // Node sends a header's characters as single bytes.
      const asBytes = (value: string): string => Buffer.from(value).toString('latin1');
      const sent = Object.fromEntries(
        byName.map(([name, all]) => [name, asBytes(all!.map(({ value }) => value).join(', '))]),
      );
      const request = { ...spec, url: new URL(spec.url), headers: sent, ca: pemOf(spec), maxBytes, signal };
      const { status, headers, text } = await guardedRequest(context.namespace, context.guard, request).catch(
        (error: Error) => {
          throw Object.assign(error, { message: redactor(secretValues)(error.message) });
        },
      );

      const isExpected = spec.expectStatus?.includes(status) ?? (status >= 200 && status < 300);
      const isRedirect = status >= 300 && status < 400 && !isExpected;
      const flat = Object.fromEntries(
        Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]),
      );
      return {
        summary: `HTTP ${status}${isRedirect ? ' (redirects are not followed)' : ''}`,
        byDefault: isExpected ? 'met' : 'notYet',
        unexpected: !isExpected,
        code: status,
        variables: { status: BigInt(status), headers: flat, text },
        text,
        secrets: secretValues,
      };
    },
  };
}

async function resolveHeader(
  { name, value = '', valueFrom }: Header,
  { client, namespace }: CheckContext,
  signal: AbortSignal,
): Promise<{ name: string; value: string; isSecret: boolean }> {
  if (!valueFrom) return { name, value, isSecret: false };
  const ref = valueFrom.secretKeyRef;
  const secret = await client.get(secrets, { namespace, name: ref.name }, signal);
  if (!secret) throw new Unreachable(`Secret ${ref.name} does not exist`);
  if (!Object.hasOwn(secret.data ?? {}, ref.key)) throw new Unreachable(`Secret ${ref.name} has no key ${ref.key}`);
  // A Secret created from a file usually ends with a line break, which a header cannot hold.
  const text = Buffer.from(secret.data![ref.key]!, 'base64').toString().trim();
  if (text.length > maxSecretLength) throw new Error(`the key ${ref.key} of Secret ${ref.name} is longer than 8 KiB`);
  return { name, value: text, isSecret: true };
}

function pemOf({ caBundle }: Spec): string | undefined {
  return caBundle === undefined || caBundle.includes('-----BEGIN')
    ? caBundle
    : Buffer.from(caBundle, 'base64').toString();
}

function validate(spec: Spec): void {
  if (!URL.canParse(spec.url)) throw new InvalidTarget(`http.url is not a valid URL: ${JSON.stringify(spec.url)}`);
  try {
    if (spec.caBundle !== undefined) new X509Certificate(pemOf(spec)!);
  } catch (error) {
    throw new InvalidTarget(`http.caBundle holds no PEM certificate: ${messageOf(error)}`);
  }
}
