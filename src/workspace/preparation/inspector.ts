/** Reads an image's label from the operator, so that a workspace without a repository needs no helper pod. */
import { once } from 'node:events';
import { LRUCache } from 'lru-cache';
import { containerName } from '../../api/devcontainer.ts';
import { messageOf } from '../../errors.ts';
import type { Findings } from '../../helper/protocol.ts';
import type { KubeClient } from '../../kube/client.ts';
import { unguarded, type Guard } from '../../egress/guard.ts';
import { guardedRequest, type TenantResponse } from '../../egress/request.ts';
import { credentialsOf, dockerConfigKey } from '../../registry/credentials.ts';
import { readImageConfig, unreadableLabelNotice } from '../../registry/image-config.ts';
import { hostOf, isLocalRegistry } from '../../registry/reference.ts';
import { maxResponseBytes, type RegistryAccess } from '../../registry/session.ts';
import { FairSemaphore } from '../../runtime/fair-semaphore.ts';
import type { Workspace } from '../workspace.ts';
import { nothingFound } from './blueprint.ts';
import { readSecret } from '../secrets.ts';

/** A slow registry is waited for, since starting without the label may mean starting as the wrong user. */
const timeoutMs = 30_000;
/** An air-gapped cluster must not keep a preloaded image waiting, so a registry outside it has to answer soon. */
const firstAnswerMs = 4000;

export class Inspector {
  readonly #client: KubeClient;
  readonly #guard: Guard;
  readonly #ownRegistry: string | undefined;
  readonly #semaphore = new FairSemaphore({ total: 4096, perGroup: 64 });
  /** A fleet that starts from one image shares a request. A second is too short to hide a push from a restart. */
  readonly #recent = new LRUCache<string, Findings, () => Promise<Findings>>({
    max: 1000,
    ttl: 1000,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => context(),
  });

  /** The operator's own registry was named by an administrator, so it may be at any address. */
  constructor(client: KubeClient, guard: Guard, buildRegistry: string | undefined) {
    this.#client = client;
    this.#guard = guard;
    this.#ownRegistry = buildRegistry && hostOf(`${buildRegistry}/`);
  }

  /** Never fails: an image whose label cannot be read still starts. */
  inspect({ namespace, settings }: Workspace, image: string): Promise<Findings> {
    const secrets = settings.pod.imagePullSecrets?.map(({ name }) => name) ?? [];
    const key = JSON.stringify([namespace, image, secrets]);
    const context = (): Promise<Findings> =>
      this.#semaphore.run(namespace, () => this.#find(namespace, image, secrets));
    return this.#recent.forceFetch(key, { context });
  }

  async #find(namespace: string, name: string, secrets: string[]): Promise<Findings> {
    const unread = (cause: string): Findings => ({
      ...nothingFound,
      images: { [containerName]: { name } },
      notices: [unreadableLabelNotice(name, cause)],
    });
    if (hostOf(name) === 'localhost') return unread('it is on the node, in no registry');
    const silence = new AbortController();
    const isInCluster = hostOf(name) === this.#ownRegistry || isLocalRegistry(hostOf(name));
    const timer = isInCluster ? undefined : setTimeout(() => silence.abort(), firstAnswerMs).unref();
    const signal = AbortSignal.any([silence.signal, AbortSignal.timeout(timeoutMs)]);
    const get: RegistryAccess['get'] = (url, headers) =>
      this.#get(namespace, url, headers, signal).finally(() => clearTimeout(timer));
    try {
      const read = await Promise.all(secrets.map((secret) => readSecret(this.#client, namespace, secret)));
      const credentials = credentialsOf(read.flatMap((data) => data[dockerConfigKey] ?? []));
      // A name lookup ignores the signal.
      const late = once(signal, 'abort').then(() => Promise.reject(signal.reason));
      const config = await Promise.race([readImageConfig(name, { credentials, get }), late]);
      return { ...nothingFound, images: { [containerName]: { name, config } } };
    } catch (error) {
      return unread(signal.aborted ? 'its registry did not answer in time' : messageOf(error));
    }
  }

  #get(namespace: string, url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<TenantResponse> {
    const guard = url.host === this.#ownRegistry ? unguarded : this.#guard;
    return guardedRequest(namespace, guard, { url, headers, maxBytes: maxResponseBytes, signal });
  }
}
