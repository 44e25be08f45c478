import type { OutputFlags } from '../flags/shared.ts';
import { coloured, printable, say } from './terminal.ts';

/** The columns of a table, by heading. A column set to `false` is left out. */
export type Columns<T> = Record<string, false | ((item: T) => string | number | null | undefined)>;

const colouredColumns = ['PHASE', 'OUTCOME'];

export function table<T>(items: T[], columns: Columns<T>): string {
  const shown = Object.entries(columns).flatMap(([heading, read]) => {
    if (!read) return [];
    const cells = [heading, ...items.map((item) => printable(String(read(item) ?? '-')).replaceAll(/\s+/g, ' '))];
    const width = cells.reduce((widest, { length }) => Math.max(widest, length), 0);
    return [
      cells.map(
        (cell) => (colouredColumns.includes(heading) ? coloured(cell) : cell) + ' '.repeat(width - cell.length),
      ),
    ];
  });
  const lineOf = (row: number): string =>
    shown
      .map((cells) => cells[row])
      .join('   ')
      .trimEnd();
  return shown[0]!.map((_, row) => lineOf(row)).join('\n');
}

/** Prints a value if `--output` is JSON or YAML, and resolves with whether it did. */
export async function printData(value: unknown, { output }: OutputFlags): Promise<boolean> {
  if (output === 'json') console.log(JSON.stringify(value, undefined, 2));
  // Kubernetes reads YAML 1.1, in which an unquoted "no" is a boolean.
  if (output === 'yaml')
    console.log((await import('yaml')).default.stringify(value, { version: '1.1', lineWidth: 0 }).trimEnd());
  return output === 'json' || output === 'yaml';
}

/** Prints a table, or a List that kubectl and jq can read. */
export async function printList<T>(
  items: T[],
  flags: OutputFlags,
  whenEmpty: string,
  columns: Columns<T>,
): Promise<void> {
  if (await printData({ apiVersion: 'v1', kind: 'List', items }, flags)) return;
  if (items.length > 0) console.log(table(items, columns));
  else say(whenEmpty);
}

/** Formats a duration in at most two units, such as `45s` or `3h20m`. */
export function span(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  const parts = [
    `${Math.floor(seconds / 86_400)}d`,
    `${Math.floor(seconds / 3600) % 24}h`,
    `${Math.floor(seconds / 60) % 60}m`,
    `${seconds % 60}s`,
  ];
  const isSet = (part: string): boolean => !part.startsWith('0');
  const first = parts.findIndex(isSet);
  return first < 0
    ? '0s'
    : parts
        .slice(first, first + 2)
        .filter(isSet)
        .join('');
}

export function age(time: string | Date): string {
  return span(Date.now() - new Date(time).getTime());
}
