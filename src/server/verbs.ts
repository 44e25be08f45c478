/**
 * The verbs. The patch is sent with the caller's own token, so the cluster's admission rules and audit log see the
 * caller, and nobody gains a right by going through Berth.
 */
import { KubeConfig } from '@kubernetes/client-node';
import type { DevContainer } from '../api/devcontainer.ts';
import { applyVerb, IllegalStep } from '../verbs/apply.ts';
import { phasesFor, verbs, type Verb } from '../verbs/plan.ts';
import { KubeClient } from '../kube/client.ts';
import type { Informer } from '../kube/informer.ts';
import type { Ref } from '../kube/objects.ts';
import { hasCode } from '../kube/transport.ts';
import { object } from './answers.ts';
import { credentialsHeader } from './credentials.ts';
import { refusal } from './errors.ts';
import { noQuery } from './queries.ts';
import { route, type Route } from './route.ts';

export function verbRoutes(client: KubeClient, devContainers: Informer<DevContainer>): Route[] {
  /** As the operator: whoever may patch an object is shown it, and need not be allowed to get it. */
  async function read(ref: Ref): Promise<DevContainer> {
    const found = devContainers.covers(ref.namespace) && (await devContainers.readLive(ref));
    if (!found) throw refusal(404, `Berth serves no DevContainer ${ref.name} in the namespace ${ref.namespace}`);
    return found;
  }

  async function carryOut(verb: Verb, ref: Ref, token: string): Promise<DevContainer> {
    const config = new KubeConfig();
    config.loadFromClusterAndUser(client.config.getCurrentCluster()!, { name: 'caller', token });
    const caller = new KubeClient(config);
    try {
      return await applyVerb(caller, () => read(ref), verb);
    } catch (error) {
      if (error instanceof IllegalStep) throw refusal(400, error.message);
      // An admission policy that names no reason denies with 422, and a webhook with 400.
      if (hasCode(error, 400, 403, 422)) throw refusal(403, error.message);
      throw hasCode(error, 401, 404, 409) ? refusal(error.code as 401 | 404 | 409, error.message) : error;
    } finally {
      await caller.close();
    }
  }

  return verbs.map((verb) =>
    route({
      id: `${verb}DevContainer`,
      summary: `Asks a DevContainer to ${verb}. Its phase must be one of: ${phasesFor(verb).join(', ')}`,
      right: 'patch',
      path: `/devcontainers/{name}/${verb}`,
      query: noQuery,
      answer: object,
      handle(ref, _query, request) {
        const credentials = request.header(credentialsHeader) ?? request.header('authorization')!;
        return carryOut(verb, ref, credentials.split(' ').at(-1)!);
      },
    }),
  );
}
