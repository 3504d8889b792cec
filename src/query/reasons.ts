import { whereWritten, type Place } from '../data/findings/place';
import type { CompiledRule } from '../network/allowance';
import { sourceOf } from '../network/kinds/network-policy';
import { placedName } from '../network/model';
import type { Network } from '../network/network';
import { nameOfPolicy } from '../network/policy';
import { isInstanceWorkload } from './cluster';

/** One rule of one policy, and where it comes from. */
export interface Reason {
  /** As `namespace/name`, after its kind unless that is NetworkPolicy. */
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

/** The file and line of a place, as far as they are known. */
export function fileAndLine(place: Place): Pick<Reason, 'file' | 'line'> {
  const { file, line } = whereWritten(place);
  return { ...(file !== undefined && { file }), ...(line !== undefined && { line }) };
}

export function reasonFor(network: Network, { policy, rule, name }: CompiledRule): Reason {
  const field = rule.source ?? sourceOf(policy, name);
  const owner = network.find(placedName(policy)).find(isInstanceWorkload);
  return {
    policy: nameOfPolicy(policy),
    rule: name,
    ...(field !== undefined && { field }),
    ...(owner?.operatorPolicy === policy && { operatorVersion: owner.operatorVersion }),
    ...fileAndLine(rule.origin()),
  };
}

/** `file:line`, as far as it is known. */
export function placeText({ file, line }: Pick<Reason, 'file' | 'line'>): string | undefined {
  return file !== undefined && line !== undefined ? `${file}:${line}` : file;
}

/** `agents/support.portal ingress[0], from supplementalPolicies[portal].ingress[0] (openclaw.config.ts:76)`. */
export function reasonText(reason: Reason): string {
  const { policy, rule, field, operatorVersion } = reason;
  const place = placeText(reason);
  return [
    `${policy} ${rule}`,
    operatorVersion === undefined ? '' : `, which operator ${operatorVersion} makes`,
    field === undefined ? '' : `, from ${field}`,
    place === undefined ? '' : ` (${place})`,
  ].join('');
}
