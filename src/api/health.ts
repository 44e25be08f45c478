/** The schemas of a DevContainer's health check and shared folders. */
import * as z from 'zod';
import { commandWords } from './checks.ts';
import { count, duration, exactlyOneOf, objectName, rules, text } from './fields.ts';

const port = count('A port of the pod. The check connects from inside the pod.', 1, 65_535);

export const health = z
  .object({
    exec: z.object({ command: commandWords }).describe('Healthy while this command exits with 0.'),
    http: z
      .object({
        port,
        path: text('The path; / by default.', 2048)
          .meta(rules({ rule: "self.startsWith('/')", message: 'write a path that starts with /' }))
          .optional(),
      })
      .describe('Healthy while a GET is answered with 2xx.'),
    tcp: z.object({ port }).describe('Healthy while this port accepts connections.'),
    interval: duration('The time between checks; 10s by default, and never less than 100ms.'),
    timeout: duration('How long one check may take; 5s by default.'),
    failureThreshold: count('How many consecutive failures restart the workspace; 3 by default.', 1),
  })
  .partial()
  .meta(rules(exactlyOneOf('exec', 'http', 'tcp')))
  .describe('A check that begins once the workspace is running. One failure makes the workspace degraded.');

export const sharedFolders = z
  .array(
    z
      .object({
        name: text('The folder is mounted at `/workspaces/<name>`.', 56).meta(
          rules({
            rule: "self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",
            message: 'write lower-case letters, digits and -',
          }),
        ),
        claimName: objectName('A PersistentVolumeClaim in this namespace.').optional(),
        configMapName: objectName('A ConfigMap in this namespace.').optional(),
        readOnly: z.boolean().optional().describe('True by default. A ConfigMap is always read-only.'),
      })
      .meta(rules(exactlyOneOf('claimName', 'configMapName')))
      .describe('One folder.'),
  )
  .max(32)
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] });

export type Health = z.infer<typeof health>;
export type SharedFolder = z.infer<typeof sharedFolders>[number];
