import type * as z from 'zod';
import type { Kind, KubeObject } from '../kube/objects.ts';
import type { Rule } from './fields.ts';

export const group = 'berth.dev';
export const version = 'v1alpha1';

/** A column of `kubectl get`. */
export interface Column {
  name: string;
  type: 'string' | 'integer' | 'date';
  jsonPath: string;
  /** 1 shows the column only with `-o wide`. */
  priority?: 1;
}

/** The definition of one custom resource. Its CRD and its reference page are generated from this. */
export interface Resource<T extends KubeObject = KubeObject> extends Kind<T> {
  description: string;
  shortNames?: string[];
  /** Exists for moments only, so `kubectl get berth` leaves it out. */
  isTransient?: true;
  spec: z.ZodType;
  status?: z.ZodType;
  /** The scale subresource, for `kubectl scale`. */
  scale?: { specReplicasPath: string; statusReplicasPath: string };
  rules?: Rule[];
  columns: Column[];
}

export function berthKind(kind: string): { apiVersion: string; kind: string; plural: string } {
  return { apiVersion: `${group}/${version}`, kind, plural: `${kind.toLowerCase()}s` };
}
