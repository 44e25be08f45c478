import type { Kind } from '../../kube/objects.ts';
import type { Workspace } from '../workspace.ts';

/** An object that a workspace has besides its pod and its volume, such as a Service. */
export interface Child {
  kind: Kind;
  /**
   * The object's fields apart from its metadata, such as `{ spec }`, or undefined if this workspace needs none. Pure.
   * It gets the pod's name, and the workspace's labels and owner.
   */
  build(workspace: Workspace): object | undefined;
}
