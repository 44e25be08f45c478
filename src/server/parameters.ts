/** The schemas of the path and query parameters. They validate requests, and appear in the OpenAPI document. */
import * as z from 'zod';
import { runPhases } from '../api/watcher.ts';

export const defaultPageSize = 100;
const maxPageSize = 1000;

function text(description: string): z.ZodString {
  return z
    .string()
    .regex(/^[^\0]{1,253}$/, 'must be 1 to 253 characters')
    .describe(description);
}

function number(description: string, max: number): z.ZodType<number> {
  return z.coerce.number().int().min(1).max(max).describe(description);
}

function time(description: string): z.ZodType<Date> {
  return z
    .union([z.iso.datetime({ offset: true }), z.iso.date()], 'must be a time such as 2027-01-31T09:00:00Z')
    .transform((iso) => new Date(iso))
    .refine((date) => date.getTime() >= 0 && date.getUTCFullYear() <= 9999, 'must be in the years 1970 to 9999')
    .describe(description);
}

export const namespaceParams = z.object({ namespace: text('The namespace.') });

export const objectParams = namespaceParams.extend({ name: text("The object's name.") });

export const noQuery = z.strictObject({});

export const objectQuery = z.strictObject({
  uid: text('Selects an older object of this name. Without it, a name means its newest.').optional(),
});

export const listQuery = z.strictObject({
  limit: number('The most items that a page holds.', maxPageSize).default(defaultPageSize),
  cursor: z
    .string()
    .regex(/^\d{1,14}(\.\d{1,10})?$/, 'must be the "next" of an earlier page')
    .transform((cursor) => cursor.split('.').map(Number))
    .optional()
    .describe('The `next` of the page before.'),
});

export const timelineQuery = listQuery.extend({
  ...objectQuery.shape,
  tail: number('Returns only this many of the newest items, on one page. It takes no cursor.', maxPageSize).optional(),
});

export const attemptsQuery = timelineQuery.extend({
  run: number('Only the attempts of this run.', 999_999_999).optional(),
});

export const runsQuery = listQuery.extend({
  ...objectQuery.shape,
  phase: z.enum(runPhases).optional().describe('Only runs in this phase.'),
  reason: text('Only runs with this reason.').optional(),
  runId: text('Only runs with this `evidence.runId`.').optional(),
  since: time('Only runs that started at or after this time.').optional(),
  until: time('Only runs that started before this time.').optional(),
});
