/** The labels and annotations by which Berth recognises its objects. Running pods and stored volumes carry these names. */
import { group } from '../api/resource.ts';

const managedBy = 'app.kubernetes.io/managed-by';

export const managedLabels = { [managedBy]: 'berth' };

/** Selects everything that Berth created. It watches nothing else. */
export const managedSelector = `${managedBy}=berth`;

/** The name of the DevContainer that an object is for. */
export const nameLabel = `${group}/devcontainer`;

/** On the objects of a member that nobody has claimed: the name of the pool, and the name of the member. */
export const poolLabel = `${group}/pool`;
export const memberLabel = `${group}/member`;

/** On a helper pod: `prepare`, `fetch` or `build`. */
export const helperLabel = `${group}/helper`;

/** On a pod: the `podHash` of the settings that it was created from. */
export const podHashAnnotation = `${group}/spec-hash`;

/** On a pod: identifies the shared folders that the ProjectConfig gave it. */
export const projectFoldersAnnotation = `${group}/project-folders`;

/** On a volume: the repository that was last cloned into it. */
export const repositoryAnnotation = `${group}/repository`;

/** On a retained volume: when its DevContainer was found to be gone. It is removed before the volume is used again. */
export const unusedSinceAnnotation = `${group}/unused-since`;

export function labelsFor(name: string): Record<string, string> {
  return { ...managedLabels, [nameLabel]: name };
}
