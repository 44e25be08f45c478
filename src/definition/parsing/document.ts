import type * as z from 'zod';
import { DefinitionError } from '../error.ts';

export type Path = readonly PropertyKey[];

/** A value that can say where each of its parts was written, as `file:line`. */
export interface Document<T = unknown> {
  value: T;
  where: (...path: Path) => string;
}

export const maxDepth = 32;
const maxValues = 5000;
const maxExpansion = 256 * 1024;

export function part<T>({ where }: Document, value: T, ...prefix: Path): Document<T> {
  return { value, where: (...path) => where(...prefix, ...path) };
}

export function validate<T>(document: Document, schema: z.ZodType<T>): Document<T> {
  const { data, error } = schema.safeParse(document.value);
  if (!error) return part(document, data);
  const { path, message } = error.issues[0]!;
  throw new DefinitionError(document.where(...path), path.length > 0 ? `${path.join('.')}: ${message}` : message);
}

/** Rewrites every string in a document. Keys stay as they are. */
export function mapStrings(document: Document, change: (text: string, where: () => string) => string): Document {
  let values = 0;
  const visit = (value: unknown, path: Path): unknown => {
    const where = (): string => document.where(...path);
    if (++values > maxValues) throw new DefinitionError(where(), `holds more than ${maxValues} values`);
    if (typeof value === 'string') return change(value, where);
    if (typeof value !== 'object' || value === null) return value;
    if (path.length >= maxDepth) throw tooDeep(where());
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, [...path, key])]));
  };
  return part(document, visit(document.value, []));
}

/** Passes on text that a reference brings in, and counts it. */
export type Meter = <T extends string | undefined>(text: T, where: () => string) => T;

/** A small file can refer to a large value many times, and the operator plans for every tenant. */
export function newMeter(): Meter {
  let used = 0;
  return (text, where) => {
    used += text?.length ?? 0;
    if (used <= maxExpansion) return text;
    throw new DefinitionError(where(), `its variables and included files come to more than ${maxExpansion / 1024} KiB`);
  };
}

export function tooDeep(where: string): DefinitionError {
  return new DefinitionError(where, `is nested more than ${maxDepth} levels deep`);
}
