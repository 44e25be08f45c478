import type { ExecCheck } from '../../api/checks.ts';
import { containerName, devContainers } from '../../api/devcontainer.ts';
import { entering } from '../../api/entering.ts';
import { exec, type Output } from '../../kube/exec.ts';
import { pods, type Ref } from '../../kube/objects.ts';
import { Unreachable } from '../../egress/guard.ts';
import type { Check, Reach } from '../check.ts';
import { whyStatusIsStale } from '../../api/staleness.ts';

type Target = Ref & { container: string };

export function execCheck(spec: ExecCheck, context: Reach): Check {
  return {
    async ask(signal) {
      const target = await (spec.devContainer
        ? inDevContainer(spec.devContainer, context)
        : inPod(spec, context, signal));
      const command = spec.devContainer ? entering(spec.command) : spec.command;
      const { exitCode, stdout, stderr } = await exec(context.client.config, target, command, signal);
      // Output whose beginning was dropped is withheld from expressions, which could draw the wrong conclusion from it.
      const ifWhole = ({ whole, text }: Output): string | undefined => (whole ? text : undefined);
      return {
        summary: `exit code ${exitCode}`,
        byDefault: exitCode === 0 ? 'met' : 'notYet',
        code: exitCode,
        variables: { exitCode: BigInt(exitCode), stdout: ifWhole(stdout), stderr: ifWhole(stderr) },
        text: stdout.text + stderr.text,
        endsWithResult: true,
      };
    },
  };
}

/** Reads the DevContainer itself, not a cache: right after an edit, the old pod must not answer for the new spec. */
async function inDevContainer(name: string, { client, namespace }: Reach): Promise<Target> {
  const workspace = await client.get(devContainers, { namespace, name });
  if (!workspace) throw new Unreachable(`DevContainer ${name} does not exist`);
  const { phase, podName, conditions } = workspace.status;
  const stale = whyStatusIsStale('DevContainer', workspace);
  const isAvailable = conditions?.some(({ type, status }) => type === 'Available' && status === 'True');
  if (stale ?? !isAvailable) throw new Unreachable(`DevContainer ${name} ${stale ?? `is ${phase}`}`);
  return { namespace, name: podName!, container: containerName };
}

async function inPod(spec: ExecCheck, { client, namespace }: Reach, signal: AbortSignal): Promise<Target> {
  const ref = { namespace, name: spec.pod! };
  const pod = await client.get(pods, ref, signal);
  if (!pod) throw new Unreachable(`Pod ${ref.name} does not exist`);
  const byDefault =
    pod.metadata.annotations?.['kubectl.kubernetes.io/default-container'] ?? pod.spec!.containers[0]!.name;
  const container = spec.container ?? byDefault;
  const statuses = [...(pod.status?.containerStatuses ?? []), ...(pod.status?.initContainerStatuses ?? [])];
  if (!statuses.some(({ name, state }) => name === container && state?.running)) {
    throw new Unreachable(`Pod ${ref.name} has no running container ${container}`);
  }
  return { ...ref, container };
}
