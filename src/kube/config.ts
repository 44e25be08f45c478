import { KubeConfig } from '@kubernetes/client-node';
import { messageOf, UserError } from '../errors.ts';

/** The kubeconfig that kubectl would use, or the pod's service account. */
export function loadKubeConfig({ kubeconfig, context }: { kubeconfig?: string; context?: string } = {}): KubeConfig {
  const config = new KubeConfig();
  const source = kubeconfig || process.env.KUBECONFIG || '~/.kube/config';
  try {
    if (kubeconfig) config.loadFromFile(kubeconfig);
    // With several files, kubectl uses the context of the first. By default, the library uses that of the last.
    else config.loadFromDefault(undefined, true);
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    const cause = messageOf((error as Error).message.split('\n')[0]);
    throw new UserError(`cannot read the kubeconfig ${source}: ${cause}`);
  }
  // When it finds no kubeconfig, the library invents a context of this name for an insecure local port.
  if (config.getCurrentContext() === 'loaded-context') {
    throw new UserError('found no kubeconfig: set KUBECONFIG, or run in a pod with a service account');
  }
  if (context !== undefined) {
    if (!config.getContextObject(context)) throw new UserError(`the kubeconfig ${source} has no context "${context}"`);
    config.setCurrentContext(context);
  }
  if (!config.getCurrentCluster()) {
    throw new UserError(`the kubeconfig ${source} names no cluster: choose one with "kubectl config use-context"`);
  }
  return config;
}

export function currentNamespace(config: KubeConfig): string {
  return config.getContextObject(config.getCurrentContext())?.namespace ?? 'default';
}
