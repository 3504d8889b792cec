import type { RenderedObject } from '../config/model';
import { qualifiedName, type KubeObject } from '../kube/object';

/** What an object is, before its content is known. */
export type ObjectHeader = Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'>;

/** The owners that an environment has one of. An instance owns by its `namespace/name`, and an added policy by its path. */
export type SingleOwner = 'operator' | 'argocd' | 'clusterDefaults' | 'included' | 'namespaces';

/** How a construct finds an object of its own in the result, whatever the object comes to be named. */
export interface ObjectAddress {
  readonly owner: SingleOwner | (string & {});
  /** It tells the objects of one owner apart, and is the id of the object's construct. */
  readonly id: string;
}

export type BuiltObject = RenderedObject & ObjectAddress;

/** An id for an object whose owner has no fixed place for it. */
export const constructIdOf = ({ kind, metadata }: ObjectHeader): string =>
  `${kind}.${qualifiedName(metadata).replace('/', '.')}`;
