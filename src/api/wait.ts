import * as z from 'zod';
import { count, duration } from './fields.ts';

export const wait = z
  .object({
    timeout: duration('How long a run may take; 10m by default, 365d at most.'),
    interval: duration(
      'The time from the start of one attempt to the start of the next; 2s by default, 50ms at least.',
    ),
    maxInterval: duration('When set, the interval doubles after each attempt that was not met, up to this.'),
    maxAttempts: count('How many scheduled attempts a run may make; no limit by default.', 1),
    attemptTimeout: duration('How long one attempt may take; 10s by default.'),
    successThreshold: count('How many scheduled attempts in a row must be met; 1 by default.', 1, 1000),
  })
  .partial();

export type Wait = z.infer<typeof wait>;

const source = z.enum(['spec', 'project', 'operator']).describe('Where the value comes from.');

function sourced<T extends z.ZodType>(value: T, description: string): z.ZodObject<{ value: T; source: typeof source }> {
  return z.object({ value: value.describe('The value that applies.'), source }).describe(description);
}

export const policy = z
  .object({
    timeout: sourced(z.string(), 'How long the run may take.'),
    interval: sourced(z.string(), 'The time between attempts.'),
    maxInterval: sourced(z.string(), 'The longest time between attempts.').optional(),
    maxAttempts: sourced(z.int(), 'How many attempts the run may make.').optional(),
    attemptTimeout: sourced(z.string(), 'How long one attempt may take.'),
    successThreshold: sourced(z.int(), 'How many attempts in a row must be met.'),
  })
  .describe('The wait settings of this run, frozen when it started.');

export type Policy = z.infer<typeof policy>;
