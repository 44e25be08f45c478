/** The next step that brings a workspace's children up to date. Pure. */
import { group } from '../../api/resource.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { fingerprint } from '../../text.ts';
import type { WorkspaceAction } from '../steps.ts';
import type { Workspace } from '../workspace.ts';
import type { Child } from './child.ts';

/** A child is compared with what Berth last sent, so that defaults and mutating webhooks cause no further write. */
const hashAnnotation = `${group}/manifest-hash`;

export interface ObservedChild {
  child: Child;
  existing?: KubeObject;
}

export function decideChildren(workspace: Workspace, observed: ObservedChild[]): WorkspaceAction | undefined {
  return observed.map((it) => decideChild(workspace, it)).find(Boolean);
}

function decideChild(workspace: Workspace, { child, existing }: ObservedChild): WorkspaceAction | undefined {
  const fields = child.build(workspace);
  if (!fields) {
    const isLeft = existing !== undefined && !existing.metadata.deletionTimestamp;
    return isLeft ? { do: 'delete', kind: child.kind, object: existing } : undefined;
  }
  const metadata = { name: workspace.name, labels: workspace.labels, ownerReferences: [workspace.owner] };
  const hash = fingerprint([metadata, fields]);
  if (existing?.metadata.annotations?.[hashAnnotation] === hash) return undefined;
  const manifest = { ...fields, metadata: { ...metadata, annotations: { [hashAnnotation]: hash } } };
  return { do: 'saveChild', child, manifest, existing };
}
