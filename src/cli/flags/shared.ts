/** The flags that commands share. `--help` loads this file, so it must import nothing heavy. */
import { Command, Option } from 'commander';
import { exitCodes } from '../exit.ts';
import { duration, namespaceName, shortDuration } from './parsers.ts';

export interface OutputFlags {
  output?: 'json' | 'yaml' | 'name' | 'wide';
}

/** A command that acts on a cluster, with the user's own credentials. */
export function clusterCommand(name: string, description: string, examples: string[]): Command {
  return withConnectionFlags(withExamples(new Command(name).description(description), examples));
}

export function withExamples(command: Command, examples: string[]): Command {
  return command.addHelpText('after', ['\nExamples:', ...examples].join('\n  '));
}

export function withConnectionFlags(command: Command): Command {
  return command
    .optionsGroup('Cluster options:')
    .option('-n, --namespace <name>', "the namespace (default: the context's)", namespaceName)
    .option('--context <name>', 'the context of the kubeconfig to use')
    .option('--kubeconfig <file>', 'the kubeconfig to use (default: KUBECONFIG, else ~/.kube/config)')
    .optionsGroup('Options:');
}

/** As with kubectl, the connection flags may come before the command. A command that has no use for one refuses it. */
export function inheritGlobalFlags(program: Command, command: Command): void {
  for (const [name, value] of Object.entries(program.opts())) {
    if (!command.options.some((option) => option.name() === name))
      program.error(`error: ${command.name()} takes no --${name}`);
    command.setOptionValue(name, value);
  }
}

export function outputOption(...others: ('name' | 'wide')[]): Option {
  return new Option('-o, --output <format>', 'the output format').choices(['json', 'yaml', ...others]);
}

export interface WaitFlags {
  wait: boolean;
  timeout: number;
}

export function timeoutOption(): Option {
  return new Option('--timeout <duration>', 'how long to wait for the workspace to reach its state')
    .argParser(duration)
    .default(Infinity, 'no limit');
}

export function connectTimeoutOption(): Option {
  return new Option('--connect-timeout <duration>', 'how long the cluster and the pod may each take to answer')
    .env('BERTH_CONNECT_TIMEOUT')
    .argParser(shortDuration)
    .default(10_000, '10s');
}

/** In milliseconds. */
export interface TimeoutFlags {
  /** How long a workspace may take to start. */
  timeout: number;
  /** How long the cluster or the pod may take to answer. */
  connectTimeout: number;
}

/** For a command that connects to a workspace, and wakes it if it is idle. */
export function withTimeoutFlags(command: Command): Command {
  return command.addOption(timeoutOption()).addOption(connectTimeoutOption());
}

/** For a command that passes on another program's exit code, so that a mistyped flag is not taken for that program's. */
export function withExecExitCode(command: Command): Command {
  return command.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : exitCodes.execError));
}
