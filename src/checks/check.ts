/** The one interface behind `http`, `tcp`, `exec` and `resource`. */
import type { KubeClient } from '../kube/client.ts';
import type { SharedWatches } from '../kube/shared-watches.ts';
import type { Guard } from '../egress/guard.ts';

/** Serves one run. When there is nothing to evaluate yet, it rejects with `Unreachable`. */
export interface Check {
  ask(signal: AbortSignal): Promise<Answer>;
  /** For a check that answers from a cache: asks the source itself, before an answer may count. */
  confirm?(signal: AbortSignal): Promise<Answer>;
}

/** A complete answer from the target. */
export interface Answer {
  summary: string;
  /** The outcome when there is no `succeedWhen`. A failure stands unless `succeedWhen` holds. */
  byDefault: 'met' | 'notYet' | 'failed';
  /** It cannot be met, whatever `succeedWhen` says. */
  unexpected?: boolean;
  /** The HTTP status or the exit code. */
  code?: number;
  /** What expressions see. */
  variables: Record<string, unknown>;
  /** What the digest and the excerpt are taken from. */
  text: string;
  /** Whether the excerpt should come from the end of the text. */
  endsWithResult?: boolean;
  /** Values that were sent and must not be kept. */
  secrets?: string[];
}

export interface Tools {
  client: KubeClient;
  guard: Guard;
  watches: SharedWatches;
}

export interface Context extends Tools {
  namespace: string;
  /** Aborted when the run ends. */
  until: AbortSignal;
  /** Says that the target has changed, which brings the next attempt forward. */
  changed(): void;
}

/** All that it takes to reach an address or a pod. */
export interface Reach {
  client: KubeClient;
  guard: Pick<Guard, 'resolve'>;
  namespace: string;
}

/** The spec names something that can never be checked. */
export class InvalidTarget extends Error {}
