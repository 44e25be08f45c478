import type { Child } from './child.ts';

/**
 * Each child listed here is watched, is created before the pod, is replaced when `build` answers otherwise, follows a
 * pool's member to its claimant, and is deleted with its workspace. The operator's role must allow its kind.
 */
export const children: Child[] = [];
