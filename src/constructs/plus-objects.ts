import type * as Cdk8s from 'cdk8s';
import type * as Plus from 'cdk8s-plus-28';
import { load } from '../config/load/on-demand';
import { withoutEmptyLists } from '../data/values';
import type { KubeObject } from '../kube/object';

/** Only a proxy and a peer of cdk8s-plus need it. */
export const plus = (): typeof Plus => load('cdk8s-plus-28') as typeof Plus;

/**
 * The objects that some constructs of cdk8s-plus come to. They are built in an App of their own, from the copy of cdk8s
 * that cdk8s-plus uses. An App from another copy, such as the command's, would not resolve their lazy values.
 */
export function plusObjects(build: (chart: Cdk8s.Chart) => void): KubeObject[] {
  const { App, Chart } = load('cdk8s') as typeof Cdk8s;
  const chart = new Chart(new App(), 'plus');
  build(chart);
  return (chart.toJson() as KubeObject[]).map((object) => withoutEmptyLists(object));
}
