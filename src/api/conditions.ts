import * as z from 'zod';
import { timestamp } from './fields.ts';

const condition = z.object({
  type: z.string().describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('Why, as one word.'),
  message: z.string().describe('Why, for a person.'),
  observedGeneration: z.int().describe('The generation of the spec that it describes.'),
  lastTransitionTime: timestamp('When `status` last changed.'),
});

export type Condition = z.infer<typeof condition>;

/** What the status of every resource that Berth drives has, following the kstatus conventions. */
export const commonStatus = {
  observedGeneration: z.int().describe('The generation of the spec that this status describes; -1 before the first.'),
  reason: z.string().optional().describe('Why it is in this phase, as one word.'),
  message: z.string().optional().describe('Why it is in this phase, for a person.'),
  conditions: z
    .array(condition.describe('One condition.'))
    .optional()
    .describe('Ready, Reconciling and Stalled; Recorded is False while history waits for the database.'),
};
