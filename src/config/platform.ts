import type { ClusterConfig } from '../../imports/config';
import type { Report } from '../data/findings/finding';
import { originIn, type Located } from '../data/findings/place';
import { validate } from '../kube/schema/validate';
import type { Platform } from './model';
import { resolveOperator } from './operator';
import { cluster } from './schema/cluster';

export function resolveCluster({ value, origin }: Located<unknown>, report: Report): ClusterConfig {
  return validate(value ?? {}, cluster, { origin, report, label: ['cluster'] }) ?? {};
}

let assumed: Platform | undefined;

/** What an instance is checked against when nothing says otherwise. */
export function defaultPlatform(): Platform {
  const nowhere = { directory: '.', excluded: [] };
  return (assumed ??= { operator: resolveOperator({}, originIn(undefined), nowhere, () => undefined), cluster: {} });
}
