import type { OperatorConfig } from '../../imports/config';
import type { MergedChartValues } from '../../imports/openclaw';
import type { Report } from '../data/findings/finding';
import { within, type Located, type Place } from '../data/findings/place';
import { withoutEmptyLists } from '../data/values';
import { validate } from '../kube/schema/validate';
import { CHART_NAME, DEFAULT_NAMESPACE } from '../operator/chart/templates';
import { chartValues, DEFAULT_VALUES, mergeValues } from '../operator/chart/values';
import { describeRelease } from '../operator/release';
import { DEFAULT_VERSION } from '../operator/versions';
import type { FileScope } from './load/files';
import type { ResolvedOperator } from './model';
import { operator as operatorSchema } from './schema/operator';
import { suppliedCrds } from './supplied-crds';

/** What is wrong is reported and falls back to its default, so that the instances can still be checked. */
export function resolveOperator(
  { value: written, origin }: Located<unknown>,
  filesAt: (place: Place) => FileScope,
  report: Report,
): ResolvedOperator {
  const config = (validate(written ?? {}, operatorSchema, { origin, report, label: ['operator'] }) ??
    {}) as OperatorConfig;
  const values = validate(mergeValues(DEFAULT_VALUES, config.values), chartValues, {
    origin: within(origin, 'values'),
    report,
    label: ['operator', 'values'],
  }) as MergedChartValues | undefined;
  const version = config.version?.replace(/^v/, '') ?? DEFAULT_VERSION;
  const install = config.install ?? true;
  const crds = suppliedCrds({ version, install, patterns: config.crds ?? [] }, origin, filesAt, report);
  return {
    version,
    install,
    releaseName: config.release ?? CHART_NAME,
    namespace: config.namespace ?? DEFAULT_NAMESPACE,
    values: withoutEmptyLists(values ?? DEFAULT_VALUES),
    release: describeRelease(version, crds, install),
    suppliedCrds: crds,
    written: { ...config },
    origin,
  };
}
