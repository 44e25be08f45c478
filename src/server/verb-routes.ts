/**
 * The verb routes. The patch is sent with the caller's own token, so the cluster's admission rules and audit log see the
 * caller, and nobody gains a right by going through Berth.
 */
import type { OpenAPIHono } from '@hono/zod-openapi';
import { KubeConfig } from '@kubernetes/client-node';
import type { DevContainer } from '../api/devcontainer.ts';
import { applyVerb, IllegalStep } from '../verbs/apply.ts';
import { phasesFor, verbs, type Verb } from '../verbs/plan.ts';
import { KubeClient } from '../kube/client.ts';
import type { Informer } from '../kube/informer.ts';
import type { Ref } from '../kube/objects.ts';
import { hasCode } from '../kube/transport.ts';
import { tokenOf, type Authorize } from './access.ts';
import { httpError } from './errors.ts';
import { createRouter, errorResponses, jsonResponse, requiring } from './operation.ts';
import { noQuery, objectParams } from './parameters.ts';
import { devContainer, errorBody } from './responses.ts';

export function verbRoutes(
  client: KubeClient,
  devContainers: Informer<DevContainer>,
  authorize: Authorize,
): OpenAPIHono {
  /** Reads with the operator's rights. A patch returns the whole object, so the caller needs no right to get it. */
  async function read(ref: Ref): Promise<DevContainer> {
    const found = devContainers.covers(ref.namespace) && (await devContainers.readLive(ref));
    if (!found) throw httpError(404, `Berth serves no DevContainer ${ref.name} in the namespace ${ref.namespace}`);
    return found;
  }

  async function applyAsCaller(verb: Verb, ref: Ref, token: string): Promise<DevContainer> {
    const config = new KubeConfig();
    config.loadFromClusterAndUser(client.config.getCurrentCluster()!, { name: 'caller', token });
    const caller = new KubeClient(config);
    try {
      return await applyVerb(caller, () => read(ref), verb);
    } catch (error) {
      if (error instanceof IllegalStep) throw httpError(400, error.message);
      // An admission policy that names no reason denies with 422, and a webhook with 400.
      if (hasCode(error, 400, 403, 422)) throw httpError(403, error.message);
      throw hasCode(error, 401, 404, 409) ? httpError(error.code as 401 | 404 | 409, error.message) : error;
    } finally {
      await caller.close();
    }
  }

  const app = createRouter();
  for (const verb of verbs) {
    app.openapi(
      {
        ...requiring(authorize, 'patch', `/devcontainers/{name}/${verb}`),
        operationId: `${verb}DevContainer`,
        summary: `Asks a DevContainer to ${verb}. Its phase must be one of: ${phasesFor(verb).join(', ')}`,
        request: { params: objectParams, query: noQuery },
        responses: {
          200: jsonResponse('The patched object.', devContainer),
          409: jsonResponse('The object kept changing. Try again.', errorBody),
          ...errorResponses,
        },
      },
      async (c) => c.json(await applyAsCaller(verb, c.req.valid('param'), tokenOf(c)), 200),
    );
  }
  return app;
}
