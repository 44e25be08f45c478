import { X509Certificate } from 'node:crypto';
import type { HttpCheck } from '../api/checks.ts';
import { messageOf } from '../errors.ts';
import { secrets } from '../kube/objects.ts';
import { Unreachable } from '../egress/guard.ts';
import { guardedRequest } from '../egress/request.ts';
import { redactor } from '../redact.ts';
import type { Check, Reach } from './check.ts';

type Header = NonNullable<HttpCheck['headers']>[number];

const maxBytes = 1024 * 1024;
const maxSecretLength = 8192;

export function httpCheck(spec: HttpCheck, context: Reach): Check {
  return {
    async ask(signal) {
      const given = await Promise.all((spec.headers ?? []).map((header) => valueOf(header, context, signal)));
      const hidden = given.filter(({ isSecret }) => isSecret).map(({ value }) => value);
      const byName = Object.entries(Object.groupBy(given, ({ name }) => name.toLowerCase()));
      // Node sends a header's characters as single bytes.
      const asBytes = (value: string): string => Buffer.from(value).toString('latin1');
      const sent = Object.fromEntries(
        byName.map(([name, all]) => [name, asBytes(all!.map(({ value }) => value).join(', '))]),
      );
      const request = { ...spec, url: new URL(spec.url), headers: sent, ca: pemOf(spec), maxBytes, signal };
      const { status, headers, text } = await guardedRequest(context.namespace, context.guard, request).catch(
        (error: Error) => {
          throw Object.assign(error, { message: redactor(hidden)(error.message) });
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
        secrets: hidden,
      };
    },
  };
}

async function valueOf(
  { name, value = '', valueFrom }: Header,
  { client, namespace }: Reach,
  signal: AbortSignal,
): Promise<{ name: string; value: string; isSecret: boolean }> {
  if (!valueFrom) return { name, value, isSecret: false };
  const ref = valueFrom.secretKeyRef;
  const secret = await client.get(secrets, { namespace, name: ref.name }, signal);
  if (!secret) throw new Unreachable(`Secret ${ref.name} does not exist`);
  if (!Object.hasOwn(secret.data ?? {}, ref.key)) throw new Unreachable(`Secret ${ref.name} has no key ${ref.key}`);
  // A Secret made from a file usually ends with a line break, which a header cannot hold.
  const text = Buffer.from(secret.data![ref.key]!, 'base64').toString().trim();
  if (text.length > maxSecretLength) throw new Error(`the key ${ref.key} of Secret ${ref.name} is longer than 8 KiB`);
  return { name, value: text, isSecret: true };
}

function pemOf({ caBundle }: HttpCheck): string | undefined {
  return caBundle === undefined || caBundle.includes('-----BEGIN')
    ? caBundle
    : Buffer.from(caBundle, 'base64').toString();
}

export function httpProblem(spec: HttpCheck): string | undefined {
  if (!URL.canParse(spec.url)) return `http.url is not a valid URL: ${JSON.stringify(spec.url)}`;
  try {
    if (spec.caBundle !== undefined) new X509Certificate(pemOf(spec)!);
    return undefined;
  } catch (error) {
    return `http.caBundle holds no PEM certificate: ${messageOf(error)}`;
  }
}
