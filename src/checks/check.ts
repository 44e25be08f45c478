/** The interface that every kind of check implements. `kinds.ts` lists the kinds. */
import type { Guard } from '../egress/guard.ts';
import type { KubeClient } from '../kube/client.ts';
import type { SharedWatches } from '../kube/watches/shared-watches.ts';

/** A check serves one run. Its methods reject with `Unreachable` when there is nothing to evaluate yet. */
export interface Check {
  ask(signal: AbortSignal): Promise<Answer>;
  /** For a check that answers from a cache: asks the source itself. An answer counts only after that. */
  confirm?(signal: AbortSignal): Promise<Answer>;
}

/** A complete answer from the target. */
export interface Answer {
  summary: string;
  /** The outcome when there is no `succeedWhen`. `failed` also applies when `succeedWhen` does not hold. */
  byDefault: 'met' | 'notYet' | 'failed';
  /** The attempt cannot be met, whatever `succeedWhen` says. */
  unexpected?: boolean;
  /** The HTTP status or the exit code. */
  code?: number;
  /** What expressions see. */
  variables: Record<string, unknown>;
  /** The size of `variables` in bytes, for a check whose answers can exceed a few MiB. */
  bytes?: number;
  /** The source of the digest and the excerpt. */
  readonly text: string;
  /** Take the excerpt from the end of the text. */
  endsWithResult?: boolean;
  /** Values of Secrets that were sent, and must not be kept. */
  secrets?: string[];
}

/** What all checks of an operator share. */
export interface CheckTools {
  client: KubeClient;
  guard: Guard;
  watches: SharedWatches;
}

export interface CheckContext extends CheckTools {
  namespace: string;
  /** The variables that the run's expressions read. */
  variablesRead: Set<string>;
  /** Aborted when the run ends. */
  until: AbortSignal;
  /** Reports that the target has changed, which causes an extra attempt. */
  changed(): void;
}

/** The spec names something that can never be checked. The run fails with `InvalidSpec`. */
export class InvalidTarget extends Error {}
