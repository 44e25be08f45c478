/** What the routes under /api have in common: their path, their errors, and the check of the caller's right. */
import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import type * as z from 'zod';
import { group } from '../api/resource.ts';
import type { Authorize } from './access.ts';
import { httpError } from './errors.ts';
import { errorBody } from './responses.ts';

type JsonResponse<T> = { description: string; content: { 'application/json': { schema: T } } };

export function jsonResponse<T extends z.ZodType>(description: string, schema: T): JsonResponse<T> {
  return { description, content: { 'application/json': { schema } } };
}

export const errorResponses = {
  400: jsonResponse('A parameter is wrong, or the verb is not allowed in this phase.', errorBody),
  401: jsonResponse("The token is missing, is not a service account's, or is not accepted by the cluster.", errorBody),
  403: jsonResponse('The cluster does not allow this to the caller, or the connection is not encrypted.', errorBody),
  404: jsonResponse('There is no such object.', errorBody),
  503: jsonResponse('The database or the cluster does not respond.', errorBody),
};

/** A router that responds with 400 to a parameter that its schema rejects. */
export function createRouter(): OpenAPIHono {
  return new OpenAPIHono({
    defaultHook(result) {
      if (result.success) return;
      throw httpError(400, result.error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '));
    },
  });
}

/**
 * The part of a route that follows from the RBAC verb that it needs. The right is checked before the parameters are,
 * so a caller without it learns nothing.
 */
export function requiring(
  authorize: Authorize,
  verb: 'get' | 'list' | 'patch',
  path: `/${'devcontainers' | 'watchers'}${string}`,
): Pick<RouteConfig, 'method' | 'path' | 'description' | 'middleware'> {
  const resource = path.split('/')[1]!;
  return {
    method: verb === 'patch' ? 'post' : 'get',
    path: `/api/v1/namespaces/{namespace}${path}`,
    description: `The caller needs \`${verb}\` on \`${resource}.${group}\` in the namespace.`,
    async middleware(c, next) {
      await authorize(c, { verb, resource, namespace: c.req.param('namespace')!, name: c.req.param('name') });
      await next();
    },
  };
}
