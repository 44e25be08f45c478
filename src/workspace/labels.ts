/** How Berth marks its pods and volumes. */
import { group } from '../api/resource.ts';

const managedBy = 'app.kubernetes.io/managed-by';

/** Selects everything that Berth made. It watches nothing else. */
export const managedSelector = `${managedBy}=berth`;

/** Holds the name of the DevContainer that a pod or volume is for. */
export const nameLabel = `${group}/devcontainer`;

export const podHashAnnotation = `${group}/spec-hash`;

/** On a volume: the repository that was last cloned into it. */
export const repositoryAnnotation = `${group}/repository`;

/** On a retained volume: when its DevContainer was found to be gone. It is removed before the volume is used again. */
export const unusedSinceAnnotation = `${group}/unused-since`;

/** On a pod: identifies the shared folders that the ProjectConfig gave it. */
export const projectFoldersAnnotation = `${group}/project-folders`;

export const managedLabels = { [managedBy]: 'berth' };

export function labelsFor(name: string): Record<string, string> {
  return { ...managedLabels, [nameLabel]: name };
}
