import { series } from '../../data/findings/wording';
import { deferred, flag, formatted, object, textList, whenAbsent } from '../../kube/schema/build';
import { allOptional } from '../../kube/schema/schema';
import { CHART_NAME, DEFAULT_NAMESPACE } from '../../operator/chart/templates';
import { chartValues } from '../../operator/chart/values';
import { BUILT_IN_VERSIONS, DEFAULT_VERSION } from '../../operator/versions';

export const operator = object(
  'The operator: which release, and how it is installed.',
  {
    version: formatted(
      `The release. ${series(BUILT_IN_VERSIONS, 'and')} are built in. Any other needs \`crds\`, or \`install: false\`.`,
      'version',
      { default: DEFAULT_VERSION },
    ),
    release: formatted('What Helm calls the release name. It decides the names of objects.', 'releaseName', {
      default: CHART_NAME,
    }),
    namespace: formatted('Where it runs.', 'namespace', { default: DEFAULT_NAMESPACE }),
    values: whenAbsent(
      "the chart's",
      deferred({
        ...allOptional(chartValues),
        description:
          "The chart's values, key for key. Maps merge with the defaults, lists replace them, and null removes one.",
        tsType: 'Overrides<MergedChartValues>',
      }),
    ),
    install: flag(
      'Render the operator. Set it to false when it is installed by other means. Without `crds`, instances are then checked against the nearest built-in CRDs.',
      true,
    ),
    crds: whenAbsent(
      'the built-in ones',
      textList(
        "Files or globs with the release's own CRDs, to render and to check against. Such a release gets the chart and the policy of the nearest built-in release below it, or else those of the oldest.",
      ),
    ),
  },
  { typeName: 'OperatorConfig' },
);
