/** Kubernetes objects as plain JSON, and the kinds that come with every cluster. */
import type * as k8s from '@kubernetes/client-node';

export interface Metadata {
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
  generation?: number;
  deletionTimestamp?: string;
  finalizers?: string[];
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: k8s.V1OwnerReference[];
  managedFields?: unknown;
}

/** An object as the API server returns it. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
}

export interface Kind<T = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Never set: it only ties a kind to the type of its objects. */
  type?: T;
}

export interface Ref {
  namespace: string;
  name: string;
}

type Stored<T> = Omit<T, 'metadata'> & KubeObject;

export type Pod = Stored<k8s.V1Pod>;
export type Volume = Stored<k8s.V1PersistentVolumeClaim>;
export type Service = Stored<k8s.V1Service>;
export type EndpointSlice = Stored<k8s.V1EndpointSlice>;

export const pods: Kind<Pod> = { apiVersion: 'v1', kind: 'Pod', plural: 'pods' };
export const volumes: Kind<Volume> = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
};
export const services: Kind<Service> = { apiVersion: 'v1', kind: 'Service', plural: 'services' };
export const secrets: Kind<Stored<k8s.V1Secret>> = { apiVersion: 'v1', kind: 'Secret', plural: 'secrets' };
export const configMaps: Kind<Stored<k8s.V1ConfigMap>> = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' };
export const events: Kind<Stored<k8s.CoreV1Event>> = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
export const endpointSlices: Kind<EndpointSlice> = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  plural: 'endpointslices',
};

/** `namespace/name`: how caches and queues name an object. */
export function keyOf({ namespace, name }: Ref): string {
  return `${namespace}/${name}`;
}

export function refOf(key: string): Ref {
  const [namespace = '', name = ''] = key.split('/');
  return { namespace, name };
}

export function groupPath(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

export function pathOf({ apiVersion, plural }: Kind<unknown>, { namespace, name }: Partial<Ref> = {}): string {
  const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `${groupPath(apiVersion)}${scope}/${plural}${name ? `/${encodeURIComponent(name)}` : ''}`;
}

export function ownerReference({ apiVersion, kind }: Kind<unknown>, { name, uid }: Metadata): k8s.V1OwnerReference {
  return { apiVersion, kind, name, uid, controller: true };
}

export function controllerOf({ metadata }: KubeObject): k8s.V1OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller);
}
