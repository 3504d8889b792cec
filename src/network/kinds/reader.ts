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

/** What a reader may need besides its object. */
export interface ReaderContext {
  readonly origin: Origin;
  readonly namespace: string;
  /** Reports what its schema cannot say. The message follows the path. */
  readonly fault: (path: Path, message: string, severity: Severity) => void;
  readonly podCidrs: readonly string[] | undefined;
  /** The objects of a kind among the manifests. */
  readonly objectsOfKind: (kind: string) => readonly KubeObject[];
}

/** How one kind of object becomes policies of the model. */
export interface Reader<Body = never> {
  /** The schemas of the object's own top-level fields. */
  readonly fields: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  /** `body` holds those fields, and they are valid. No policy at all means that the plugin discards the object. */
  readonly read: (body: Body, context: ReaderContext) => Omit<Policy, 'metadata' | 'origin' | 'object'>[];
}

/** The schemas of others' kinds only validate, so they describe nothing. */
export const fieldsOf = (properties: Reader['fields'], ...required: string[]): Schema =>
  object('', properties, { required });

export const listOf = (items: Schema, minItems?: number): Schema =>
  list('', items, minItems === undefined ? {} : { minItems });

export const TEXT: Schema = { type: 'string' };

/** Unlike Kubernetes, the plugins take a range that has bits set past its prefix. */
export function isCheckedCidr(cidr: string, path: Path, { fault }: ReaderContext): boolean {
  const isCidr = parseCidr(cidr) !== undefined;
  if (!isCidr) fault(path, `is ${quote(cidr)}, which is not a CIDR. Write one such as 10.0.0.0/16.`, 'error');
  return isCidr;
}

export function checkedCidrs(cidrs: readonly string[], path: Path, context: ReaderContext): string[] {
  return cidrs.filter((cidr, index) => isCheckedCidr(cidr, [...path, index], context));
}

const HOST_PATTERN = /^[\w*-]+(\.[\w*-]+)*\.?$/;

/** A host as the model has it. With `starIsAnyDepth`, a leading `*.` stands for one label or more. */
export function checkedHost(name: string, path: Path, { fault }: ReaderContext, starIsAnyDepth = false): HostPeer {
  if (!HOST_PATTERN.test(name))
    fault(
      path,
      `is ${quote(name)}, which is not a host name. Write one such as api.example.com, with no scheme or port.`,
      'error',
    );
  return { host: starIsAnyDepth ? name.replace(/^\*\./, '**.') : name };
}

export const EVERY_POD: NetworkPolicyPeer = { namespaceSelector: {} };
export const EVERY_ADDRESS = ['0.0.0.0/0', '::/0'].map(cidrPeer);

/** Nodes have addresses that no manifest gives. They are taken to be private ones. */
export const NODE_ADDRESSES = NOT_PUBLIC.map(cidrPeer);
