import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { exitCodes } from '../exit.ts';
import { targetOf } from '../cluster/connect.ts';
import { objectName, shortDuration } from '../flags/parsers.ts';
import { clusterCommand, connectTimeoutOption, outputOption, type OutputFlags } from '../flags/shared.ts';
import { printData, span } from '../output/table.ts';
import { coloured, printable } from '../output/terminal.ts';
import type { StatusReport } from '../status/poll.ts';

interface Flags extends ConnectionFlags, OutputFlags {
  watch?: boolean;
  short?: boolean;
  interval: number;
  connectTimeout: number;
}

export function statusCommand(): Command {
  return clusterCommand('status', 'show whether commands can run in a workspace from this machine', [
    'berth status api',
    'berth status api --short --watch    # a line for each change, for a status bar',
  ])
    .argument('<name>', 'the DevContainer', objectName)
    .option('-w, --watch', 'keep polling, and print each change')
    .addOption(new Option('--short', 'print one short line').conflicts('output'))
    .addOption(
      new Option('--interval <duration>', 'the time between polls').argParser(shortDuration).default(5000, '5s'),
    )
    .addOption(connectTimeoutOption())
    .addOption(outputOption())
    .action(status);
}

async function status(name: string, flags: Flags): Promise<void> {
  const { pollStatus } = await import('../status/poll.ts');
  const target = await targetOf(name, flags);
  for (let shown = ''; ; await sleep(flags.interval)) {
    const report = await pollStatus(target, flags.connectTimeout, shown === '');
    const summary = JSON.stringify([shortLine(report), report.reason]);
    if (summary !== shown) await print(report, flags);
    shown = summary;
    if (flags.watch) continue;
    if (report.state !== 'connected') process.exitCode = exitCodes.unreachable;
    return;
  }
}

async function print(report: StatusReport, flags: Flags): Promise<void> {
  if (flags.watch && flags.output === 'json') return console.log(JSON.stringify(report));
  if (flags.watch && flags.output === 'yaml') console.log('---');
  if (await printData(report, flags)) return;
  console.log(flags.short ? shortLine(report) : description(report));
}

/** It has no colour, whose codes a shell prompt would count as text. The uptime is in whole minutes, so it rarely changes. */
function shortLine({ name, state, phase, uptimeSeconds, failures }: StatusReport): string {
  const minutes = Math.floor((uptimeSeconds ?? 0) / 60);
  if (state === 'connected') return `${name} connected ${minutes ? span(minutes * 60_000) : '0m'}`;
  if (phase && phase !== 'running' && phase !== 'degraded') return `${name} ${state} (${phase})`;
  return `${name} ${state}${failures ? ` (${failures} failed)` : ''}`;
}

function description({ name, state, phase, reason, message, uptimeSeconds, failures }: StatusReport): string {
  return [
    `${name} is ${coloured(state)}`,
    `  Phase      ${phase ? `${phase} (${reason})` : 'unknown'}`,
    `  Uptime     ${uptimeSeconds === undefined ? '-' : span(uptimeSeconds * 1000)}`,
    `  Failures   ${failures} in a row`,
    ...(message && state !== 'connected' ? [`  Cause      ${printable(message).split('\n')[0]}`] : []),
  ].join('\n');
}
