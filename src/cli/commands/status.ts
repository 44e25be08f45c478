import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { exitCodes } from '../exit.ts';
import {
  clusterCommand,
  connectTimeoutOption,
  objectName,
  outputOption,
  shortDuration,
  targetOf,
  type OutputFlags,
} from '../flags.ts';
import { printData, span } from '../output/table.ts';
import { coloured, printable } from '../output/terminal.ts';
import type { Report } from '../workspace/look.ts';

interface Flags extends ConnectionFlags, OutputFlags {
  watch?: boolean;
  short?: boolean;
  interval: number;
  connectTimeout: number;
}

export function statusCommand(): Command {
  return clusterCommand('status', 'show whether a workspace can be reached from here', [
    'berth status api',
    'berth status api --short --watch    # a line for each change, for a status bar',
  ])
    .argument('<name>', 'the DevContainer', objectName)
    .option('-w, --watch', 'keep looking, and print each change')
    .addOption(new Option('--short', 'one short line').conflicts('output'))
    .addOption(
      new Option('--interval <duration>', 'the time between looks').argParser(shortDuration).default(5000, '5s'),
    )
    .addOption(connectTimeoutOption())
    .addOption(outputOption())
    .action(status);
}

async function status(name: string, flags: Flags): Promise<void> {
  const { lookAt } = await import('../workspace/look.ts');
  const target = await targetOf(name, flags);
  for (let shown = ''; ; await sleep(flags.interval)) {
    const report = await lookAt(target, flags.connectTimeout, shown !== '');
    const gist = JSON.stringify([shortLine(report), report.reason]);
    if (gist !== shown) await print(report, flags);
    shown = gist;
    if (flags.watch) continue;
    if (report.state !== 'connected') process.exitCode = exitCodes.unreachable;
    return;
  }
}

async function print(report: Report, flags: Flags): Promise<void> {
  if (flags.watch && flags.output === 'json') return console.log(JSON.stringify(report));
  if (flags.watch && flags.output === 'yaml') console.log('---');
  if (await printData(report, flags)) return;
  console.log(flags.short ? shortLine(report) : description(report));
}

/** Without colour, whose codes a prompt would count as letters. The uptime is in whole minutes, so it rarely changes. */
function shortLine({ name, state, phase, uptimeSeconds, failures }: Report): string {
  const minutes = Math.floor((uptimeSeconds ?? 0) / 60);
  if (state === 'connected') return `${name} connected ${minutes ? span(minutes * 60_000) : '0m'}`;
  if (phase && phase !== 'running' && phase !== 'degraded') return `${name} ${state} (${phase})`;
  return `${name} ${state}${failures ? ` (${failures} failed)` : ''}`;
}

function description({ name, state, phase, reason, message, uptimeSeconds, failures }: Report): string {
  return [
    `${name} is ${coloured(state)}`,
    `  Phase      ${phase ? `${phase} (${reason})` : 'unknown'}`,
    `  Uptime     ${uptimeSeconds === undefined ? '-' : span(uptimeSeconds * 1000)}`,
    `  Failures   ${failures} in a row`,
    ...(message && state !== 'connected' ? [`  Cause      ${printable(message).split('\n')[0]}`] : []),
  ].join('\n');
}
