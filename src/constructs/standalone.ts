import type { ClusterConfig } from '../../imports/config';
import type { ResolvedOperator } from '../config/model';
import { resolveOperator } from '../config/operator';
import { cluster as clusterSchema } from '../config/schema/cluster';
import type { Report } from '../findings/finding';
import { originIn, within } from '../findings/place';
import { validate } from '../schema/validate';

// A construct in a user's own app checks its props here. One that the command builds gets them already resolved.

export const PROPS = originIn(undefined);

export function isResolved<T extends object>(props: object | T): props is T {
  return typeof (props as { origin?: unknown } | undefined)?.origin === 'function';
}

export function operatorFromProps(props: unknown, report: Report): ResolvedOperator {
  return resolveOperator(props, within(PROPS, 'operator'), { directory: process.cwd(), excluded: [] }, report);
}

export function clusterFromProps(props: unknown, report: Report): ClusterConfig {
  return validate(props ?? {}, clusterSchema, { origin: within(PROPS, 'cluster'), report, label: ['cluster'] }) ?? {};
}

let assumedOperator: ResolvedOperator | undefined;

/** What an instance is checked against when nothing says otherwise. */
export function defaultOperator(): ResolvedOperator {
  return (assumedOperator ??= operatorFromProps({}, () => undefined));
}
