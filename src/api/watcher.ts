import * as z from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { checks } from './checks.ts';
import { commonStatus } from './conditions.ts';
import { exactlyOneOf, opaque, rules, text, timestamp } from './fields.ts';
import { berthKind, group, type Resource } from './resource.ts';
import { policy, wait, type Policy } from './wait.ts';

/** A new value starts the next run. */
export const rerunAnnotation = `${group}/rerun`;

export const runPhases = ['pending', 'waiting', 'succeeded', 'failed', 'timedOut', 'cancelled'] as const;
export const outcomes = ['met', 'notYet', 'failed', 'error', 'abandoned'] as const;

export type RunPhase = (typeof runPhases)[number];
export type Outcome = (typeof outcomes)[number];

export function isVerdict(phase: RunPhase | undefined): boolean {
  return phase !== undefined && phase !== 'pending' && phase !== 'waiting';
}

function expression(description: string): z.ZodString {
  return text(description, 4096);
}

export const artifact = z
  .object({
    name: text('The name of the artifact.'),
    uri: text('The address of the artifact.', 2048),
    sha256: text('Its SHA-256 digest.', 64)
      .meta(rules({ rule: "self.matches('^[0-9a-fA-F]{64}$')", message: 'write the 64 hexadecimal digits' }))
      .optional(),
  })
  .describe('A link to an artifact of the work that this run verifies.');

export const evidence = z
  .object({
    runId: text('Your own name for the work that is waited for. The history can be searched by it.'),
    artifacts: z.array(artifact).max(32).describe('Links to keep with the run.'),
    excerpt: z.boolean().describe('Whether each attempt keeps a short, redacted excerpt of the answer.'),
  })
  .partial()
  .describe('What to keep with the run. Editing this alone does not start a new run.');

const spec = z
  .object({
    ...checks,
    succeedWhen: expression('A CEL expression that must hold for an attempt to be met.'),
    failWhen: expression(
      'A CEL expression that fails the run as soon as it holds. It wins over succeedWhen, and no attempt is met while it cannot be evaluated.',
    ),
    observe: z
      .record(z.string(), expression('A CEL expression.'))
      .meta({ description: 'Small values to keep with each attempt, by name.', maxProperties: 16 }),
    wait: wait.describe("How long and how often to try. Unset fields come from the namespace's ProjectConfig."),
    evidence,
  })
  .partial()
  .meta(rules(exactlyOneOf(...Object.keys(checks))))
  .describe('What to verify. An edit starts the next run.');

const lastAttempt = z
  .object({
    number: z.int().describe('Its number in the run, from 1.'),
    outcome: z.enum(outcomes).describe('The outcome of the attempt.'),
    at: timestamp('When it finished.'),
    summary: z.string().describe('The outcome, for a person.'),
    observed: opaque<Record<string, unknown>>('The values that `observe` asked for.').optional(),
  })
  .describe('The latest finished attempt. While the run waits, the history may be ahead of this.');

const runFields = z.object({
  phase: z.enum(runPhases).describe('Where the run is. Any phase after waiting is its final verdict.'),
  run: z.int().describe('The number of this run, from 1.'),
  attempts: z.int().describe('How many attempts this run has started.'),
  extraAttempts: z
    .int()
    .optional()
    .describe(
      'With `maxAttempts`: how many attempts do not count against it, because a change of the target caused them.',
    ),
  startedAt: timestamp('When this run started.'),
  deadline: timestamp('When this run times out.'),
  finishedAt: timestamp('When this run got its verdict.').optional(),
  decidedBy: z.int().optional().describe('The number of the attempt that decided the verdict, if one did.'),
  policy,
  specHash: z.string().describe('Identifies the spec of this run, leaving out `evidence`.'),
  observedRerun: z
    .string()
    .optional()
    .describe(`The last value of the annotation ${rerunAnnotation} that was acted on.`),
});

const unrecordedRun = runFields
  .extend({
    reason: z.string().describe('The reason of its verdict.'),
    message: z.string().describe('The message of its verdict.'),
    policy: opaque<Policy>('Its wait settings, in the form of `status.policy`.'),
    retiredAt: timestamp('When the next run began.'),
    spec: opaque<WatcherSpec>('Its spec, if that is no larger than 4 KiB.').optional(),
  })
  .describe('One run.');

const status = z
  .object({
    ...commonStatus,
    ...runFields.partial().shape,
    lastAttempt: lastAttempt.optional(),
    history: z.string().optional().describe("The path in the operator's HTTP API that lists this run's attempts."),
    unrecordedRuns: z
      .array(unrecordedRun)
      .optional()
      .describe('Earlier runs that wait for the database, oldest first. A new leader records them from here.'),
  })
  .describe('The current run.');

export type UnrecordedRun = z.infer<typeof unrecordedRun>;
/** What a status says about any run, current or earlier. */
export type RunFields = Omit<UnrecordedRun, 'retiredAt' | 'spec'>;
export type Evidence = z.infer<typeof evidence>;
export type WatcherSpec = z.infer<typeof spec>;
export type WatcherStatus = z.infer<typeof status>;

export interface Watcher extends KubeObject {
  spec: WatcherSpec;
  status: WatcherStatus;
}

export const watchers: Resource<Watcher> = {
  ...berthKind('Watcher'),
  description: 'A bounded wait that verifies that something completed, and keeps every attempt.',
  spec,
  status,
  columns: [
    { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
    { name: 'Reason', type: 'string', jsonPath: '.status.reason' },
    { name: 'Run', type: 'integer', jsonPath: '.status.run' },
    { name: 'Attempts', type: 'integer', jsonPath: '.status.attempts' },
    { name: 'Last', type: 'string', jsonPath: '.status.lastAttempt.summary' },
    { name: 'Deadline', type: 'string', jsonPath: '.status.deadline', priority: 1 },
  ],
};
