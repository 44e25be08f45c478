/** start, stop, pause, resume and restart, which differ only in their word. */
import type { Command } from 'commander';
import type { Verb } from '../../verbs/plan.ts';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { clusterCommand, connect, objectName, several, timeoutOption, type WaitFlags } from '../flags.ts';
import { forEachName } from '../output/problems.ts';

const descriptions: Record<Verb, string> = {
  start: 'start a stopped or failed workspace',
  stop: 'stop a workspace, and keep its files',
  pause: "freeze a workspace's processes, and keep their memory",
  resume: "let a paused workspace's processes run again",
  restart: 'give a workspace a new pod, and keep its files',
};

export function verbCommands(): Command[] {
  return Object.entries(descriptions).map(([verb, description]) =>
    clusterCommand(verb, description, [`berth ${verb} api`, `berth ${verb} api web --no-wait`])
      .argument('<name...>', 'the DevContainers', several(objectName))
      .option('--no-wait', 'return as soon as it is asked for')
      .addOption(timeoutOption())
      .action((names: string[], flags: ConnectionFlags & WaitFlags) => carryOut(verb as Verb, names, flags)),
  );
}

async function carryOut(verb: Verb, names: string[], flags: ConnectionFlags & WaitFlags): Promise<void> {
  const { ask, see } = await import('../workspace/steer.ts');
  const connection = await connect(flags);
  await forEachName(names, async (name) => {
    const target = { ...connection, name };
    const goal = (await ask(target, verb)).spec.state ?? 'running';
    console.log(
      flags.wait
        ? `${name} is ${(await see(target, goal, flags.timeout)).status.phase}`
        : `${name} is asked to ${verb}`,
    );
  });
}
