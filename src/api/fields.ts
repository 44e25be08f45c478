/** The building blocks of the resource schemas. */
import * as z from 'zod';
import { durationAdvice, durationPattern } from './duration.ts';

/** A CEL validation rule, which the API server enforces. Its message tells the user what to write instead. */
export interface Rule {
  rule: string;
  message: string;
}

export function rules(...list: Rule[]): { 'x-kubernetes-validations': Rule[] } {
  return { 'x-kubernetes-validations': list };
}

export function exactlyOneOf(...fields: string[]): Rule {
  return {
    rule: `${fields.map((field) => `(has(self.${field}) ? 1 : 0)`).join(' + ')} == 1`,
    message: `set exactly one of ${fields.join(', ')}`,
  };
}

export function text(description: string, maxLength = 253): z.ZodString {
  return z.string().min(1).max(maxLength).describe(description);
}

/** The name of another object. It is validated strictly because it becomes part of a request's path. */
export function objectName(description: string): z.ZodString {
  return text(description).meta(
    rules({
      rule: "self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')",
      message: 'write the name of an object in this namespace: lower-case letters, digits, - and .',
    }),
  );
}

export function count(description: string, minimum = 0, maximum = 1_000_000_000): z.ZodInt {
  return z.int().min(minimum).max(maximum).describe(description);
}

export function timestamp(description: string): z.ZodString {
  return z.string().meta({ description, format: 'date-time' });
}

export function duration(description: string): z.ZodString {
  return z
    .string()
    .max(32)
    .meta({
      description,
      ...rules({ rule: `self.matches('${durationPattern}') && self.matches('[1-9]')`, message: durationAdvice }),
    });
}

export function quantity(description: string): z.ZodType<string | number> {
  return z.union([z.int(), z.string()]).meta({
    description,
    'x-kubernetes-int-or-string': true,
    maxLength: 32,
    ...rules({
      rule: "type(self) == int ? self >= 0 : isQuantity(self) && !self.startsWith('-')",
      message: 'write a quantity such as 500m, 2 or 10Gi',
    }),
  });
}

export function stringMap(description: string): z.ZodRecord<z.ZodString, z.ZodString> {
  return z.record(z.string(), z.string()).describe(description);
}

/** An object that the CRD does not validate, such as part of a pod's spec. Whatever consumes it does. */
export function opaque<T>(description: string): z.ZodType<T> {
  return z.looseObject({}).describe(description) as unknown as z.ZodType<T>;
}
