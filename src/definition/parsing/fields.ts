/** The Zod building blocks that the schemas of devcontainer.json and Compose share. */
import * as z from 'zod';
import { containerEnvReferences } from '../variables.ts';

export const text = z.string().refine((value) => !value.includes('\0'), 'cannot contain a NUL character');

/** A string that goes into the pod's spec, so it cannot depend on a variable that only the running pod can read. */
export const staticText = text.refine(
  (value) => containerEnvReferences(value).length === 0,
  'must be known before the container starts, so it cannot use containerEnv, valueFrom or envFrom; use a plain value',
);

/** A string, number or boolean, converted to a string. */
export const scalar = z.union([text, z.number(), z.boolean()], 'must be a string').transform(String);

/** Printable ASCII other than `=`, as Kubernetes requires. */
export const variableName = z.string().regex(/^[ -<>-~]+$/);

export function oneOrMany<T>(item: z.ZodType<T>, error: string): z.ZodType<T[]> {
  return z.union([item.transform((one) => [one]), z.array(item)], error);
}

/** Parses a Docker size into bytes. The units are binary: `4gb` is 4Gi. */
export function parseSize(size: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/.exec(size.toLowerCase()) ?? [];
  return amount === undefined ? undefined : Math.ceil(Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit));
}

export const size = scalar.transform(parseSize).pipe(z.number('must be a size such as 512mb or 4gb'));

/** Splits `NAME=value` at its first separator. */
export function splitPair(pair: string, separator: RegExp | string = '='): [string, string | undefined] {
  const [name = ''] = pair.split(separator, 1);
  return [name, name === pair ? undefined : pair.slice(name.length + 1)];
}
