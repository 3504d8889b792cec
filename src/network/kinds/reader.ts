import type { NetworkPolicyPeer } from '../../../imports/k8s';
import type { Severity } from '../../data/findings/finding';
import type { Origin, Path } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { parseCidr } from '../../kube/cidr';
import type { KubeObject } from '../../kube/object';
import { list, object } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';
import { cidrPeer, type HostPeer, type Policy } from '../policy';
import { NOT_PUBLIC } from '../sets/address-set';

// What the readers of all kinds other than NetworkPolicy share.

/** A kind, other than NetworkPolicy, that allows or denies traffic. */
export interface PolicyKind<Body = never> extends Pick<KubeObject, 'apiVersion' | 'kind'> {
  readonly scope: 'namespace' | 'cluster';
  /** Set if its objects can only take access away. */
  readonly onlyDenies?: true;
  /** Reads this API version. An object of another version, or of a kind with no reader, is not evaluated. */
  readonly reader?: Reader<Body>;
}

/** How an object becomes policies of the model. */
export interface Reader<Body = never> {
  /** Describes the object less its apiVersion, kind, metadata and status. */
  readonly schema: Schema;
  /** `body` has passed the schema. An empty result means that the plugin discards the object. */
  readonly read: (body: Body, context: ReaderContext) => Omit<Policy, 'metadata' | 'origin' | 'object'>[];
}

export interface ReaderContext {
  readonly origin: Origin;
  readonly namespace: string;
  /** Reports a mistake that the schema cannot see. The message follows the path. It is an error by default. */
  readonly report: (path: Path, message: string, severity?: Severity) => void;
  readonly podCidrs: readonly string[] | undefined;
  /** The objects of a kind among the manifests. */
  readonly objectsOfKind: (kind: string) => readonly KubeObject[];
}

// These schemas only validate and never appear in docs, so they have no descriptions.

export const fieldsOf = (properties: Readonly<Record<string, Schema>>, ...required: string[]): Schema =>
  object('', properties, { required });

export const oneFieldOf = (properties: Readonly<Record<string, Schema>>): Schema => ({
  ...fieldsOf(properties),
  minProperties: 1,
  maxProperties: 1,
});

export const listOf = (items: Schema, minItems?: number): Schema =>
  list('', items, minItems === undefined ? {} : { minItems });

export const TEXT: Schema = { type: 'string' };

/** Reports a text that is no CIDR. Unlike Kubernetes, the plugins accept one with bits set past its prefix. */
export function isCheckedCidr(cidr: string, path: Path, { report }: ReaderContext): boolean {
  const isCidr = parseCidr(cidr) !== undefined;
  if (!isCidr) report(path, `is ${quote(cidr)}, which is not a CIDR. Write one such as 10.0.0.0/16.`);
  return isCidr;
}

export function checkedCidrs(cidrs: readonly string[], path: Path, context: ReaderContext): string[] {
  return cidrs.filter((cidr, index) => isCheckedCidr(cidr, [...path, index], context));
}

const HOST_PATTERN = /^[\w*-]+(\.[\w*-]+)*\.?$/;

/** A host as the model has it. With `starIsAnyDepth`, a leading `*.` stands for one label or more. */
export function checkedHost(name: string, path: Path, { report }: ReaderContext, starIsAnyDepth = false): HostPeer {
  if (!HOST_PATTERN.test(name))
    report(
      path,
      `is ${quote(name)}, which is not a host name. Write one such as api.example.com, with no scheme or port.`,
    );
  return { host: starIsAnyDepth ? name.replace(/^\*\./, '**.') : name };
}

export const EVERY_POD: NetworkPolicyPeer = { namespaceSelector: {} };
export const EVERY_ADDRESS = ['0.0.0.0/0', '::/0'].map(cidrPeer);

/** Nodes have addresses that no manifest gives. They are taken to be private ones. */
export const NODE_ADDRESSES = NOT_PUBLIC.map(cidrPeer);
