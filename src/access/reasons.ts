import type { Place } from '../findings/place';
import type { KubeObject } from '../manifest/object';
import type { LocatedObject } from '../manifest/objects';
import { ruleSource } from '../manifest/policy';
import { isInstanceObject } from '../openclaw/kinds';
import { policyName } from '../reach/caveat';
import { namespaceOf, type Direction } from '../reach/model';
import type { RuleRef } from '../reach/rule';
import { isInstanceWorkload } from './network';
import type { Scene } from './scene';

/** One rule of one policy, and where it comes from. */
export interface Reason {
  /** As `namespace/name`. */
  readonly policy: string;
  /** Such as `ingress[0]`. */
  readonly rule: string;
  /** The config field behind it. */
  readonly field?: string;
  /** Set if no manifest holds the policy: this release of the operator makes it in the cluster. */
  readonly operatorVersion?: string;
  readonly file?: string;
  readonly line?: number;
}

const indexes = new WeakMap<readonly LocatedObject[], Map<KubeObject, LocatedObject>>();

function locatedOf({ objects = [] }: Scene, object: KubeObject): LocatedObject | undefined {
  const index = indexes.get(objects) ?? new Map(objects.map((located) => [located.object, located]));
  indexes.set(objects, index);
  return index.get(object);
}

/** The operator's policy is written nowhere, so its rules lead to the fields of the instance. */
function placeInInstance({ objects = [] }: Scene, id: string, field = ''): Place | undefined {
  const located = objects.find(
    ({ object }) => isInstanceObject(object) && `${namespaceOf(object)}/${object.metadata.name}` === id,
  );
  const steps = /^spec\.[^,]*/.exec(field)?.[0].match(/\w+/g) ?? ['spec'];
  return located?.origin(...steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step)));
}

export function reasonFor(scene: Scene, { policy, ruleIndex }: RuleRef, direction: Direction): Reason {
  const name = policyName(policy);
  const field = ruleSource(policy, direction, ruleIndex);
  const owner = scene.world.find(name).find(isInstanceWorkload);
  const isOperators = owner?.operatorPolicy === policy;
  const place = isOperators
    ? placeInInstance(scene, name, field)
    : locatedOf(scene, policy)?.origin('spec', direction, ruleIndex);
  const line = place?.source?.locate(place.path)?.line;
  return {
    policy: name,
    rule: `${direction}[${ruleIndex}]`,
    ...(field !== undefined && { field }),
    ...(isOperators && { operatorVersion: owner.operatorVersion }),
    ...(place?.source && { file: place.source.file }),
    ...(line !== undefined && { line }),
  };
}

/** `file:line`, as far as it is known. */
export function placeText({ file, line }: Pick<Reason, 'file' | 'line'>): string | undefined {
  return file !== undefined && line !== undefined ? `${file}:${line}` : file;
}
