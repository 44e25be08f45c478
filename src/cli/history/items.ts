/** The items of the history, as the command line reads them. */
import type { attempt, devContainerRecord, Json, run, transition } from '../../server/responses.ts';

export type WorkspaceItem = Json<typeof devContainerRecord>;
export type TransitionItem = Json<typeof transition>;
export type RunItem = Json<typeof run>;
export type AttemptItem = Json<typeof attempt>;

export function summaryOf({ summary, observed }: { summary: string | null; observed?: object | null }): string {
  const values = Object.entries(observed ?? {}).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return [summary ?? 'in progress', ...values].join('  ');
}
