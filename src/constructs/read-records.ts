import { dirname, join, resolve } from 'node:path';
import { ApiObject, Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { Additions, WrittenEnvironment } from '../config/environment';
import { writtenId, type WrittenPolicy } from '../config/instance';
import type { FileScope } from '../config/load/files';
import { inputFinding, type Report } from '../data/findings/finding';
import {
  formatPath,
  originIn,
  placeOfFile,
  whereWritten,
  type Located,
  type Origin,
  type Path,
  type Place,
} from '../data/findings/place';
import { cached } from '../data/memoize';
import { isData, textAt, valueAt } from '../data/values';
import { OUTPUT_FOLDER } from '../kube/layout';
import { qualifiedName } from '../kube/object';
import { DEFAULT_VERSION } from '../operator/versions';
import { appStateOf } from './app';
import { isManifest } from './manifest';
import { PROPS, type Resolver, type Props } from './props';
import {
  constructError,
  constructsIn,
  environmentOf,
  instanceRecordOf,
  isInTree,
  type ConstructRecord,
  type InstanceRecord,
  type Records,
} from './records';

const ONLY_ONE = {
  operator: 'Operator',
  argocd: 'ArgoCd',
  clusterDefaults: 'ClusterDefaults',
} as const;

/** A pattern in an App starts from the file that writes it, as an import does. */
export function filesAt(place: Place): FileScope {
  const { file } = whereWritten(place);
  const directory = resolve(file === undefined ? '.' : dirname(file));
  return { directory, excluded: [join(directory, OUTPUT_FOLDER)] };
}

/** An instance's props with the namespace of its chart, if they have none. */
export function inChartNamespace(construct: IConstruct, { value, origin }: Located<unknown>): Located<unknown> {
  const { namespace } = Chart.of(construct);
  return {
    value: namespace !== undefined && isData(value) ? { ...value, namespace: value.namespace ?? namespace } : value,
    origin,
  };
}

/** The objects of the user's own constructs, such as those of cdk8s-plus. */
function foreignObjects({ chart, props }: Records, report: Report): Located<unknown>[] {
  // cdk8s does not record where an object was made, so a finding has the config's name and the construct's path.
  const file = props?.origin().source?.file;
  return constructsIn(chart).flatMap((object) => {
    if (!ApiObject.isApiObject(object) || isManifest(object)) return [];
    const origin: Origin = (...path) =>
      file === undefined ? { path } : { ...placeOfFile(file), path: [object.node.path, ...path] };
    try {
      const value: unknown = object.toJson();
      return value === undefined ? [] : [{ value, origin }];
    } catch (error) {
      const subject = qualifiedName({ name: object.name, namespace: object.metadata.namespace });
      report({ ...constructError(object, error, origin()), subject });
      return [];
    }
  });
}

export interface RecordedConfig {
  readonly written: WrittenEnvironment;
  /** The owner, in the build, of each construct's objects. */
  readonly owners: ReadonlyMap<IConstruct, string | undefined>;
  /** The objects of the user's own constructs. */
  readonly foreign: readonly Located<unknown>[];
  /** The other plain charts whose instances stand as peers. */
  readonly neighbours: ReadonlySet<Records>;
}

/** Turns a cluster's records into plain data, as a config would have it. Lazy values are produced here. */
export function readRecords(cluster: Records, resolver: Resolver, report: Report): RecordedConfig {
  const { chart } = cluster;
  // An instance's name may be lazy, so it is filled in once all the props are read.
  const peers = new Map<InstanceRecord, { instance: string | undefined }>();

  function read(construct: IConstruct, props: Props): Located<unknown> {
    const { origin } = props;
    const changed = props.changedPath();
    if (changed) {
      const message = `${changed.length > 0 ? `${formatPath(changed)} in the` : 'The'} props of ${construct.node.path} changed after it was made, so it is not clear which value is meant. Finish the props first, pass a copy, or use Lazy.any.`;
      report(inputFinding('construct-error', message, origin(...changed)));
    }
    const asPeer = (peer: IConstruct, path: Path): unknown => {
      // A peer is written as a name or a selector, so one from another Environment would open its namesake in this one.
      if (![undefined, environmentOf(construct)].includes(environmentOf(peer))) {
        const message = `${peer.node.path} is in another environment than ${construct.node.path}, so no policy can name it. Name its address.`;
        report(inputFinding('unknown-peer', message, origin(...path)));
      }
      const record = instanceRecordOf(peer);
      return record ? cached(peers, record, () => ({ instance: record.id })) : peer;
    };
    const own = construct.node.tryFindChild('Resource');
    try {
      return { value: resolver.resolve(props.value, ApiObject.isApiObject(own) ? own : PROPS, asPeer), origin };
    } catch (error) {
      report(constructError(construct, error, origin()));
      return props;
    }
  }

  const own = cluster.props ? read(chart, cluster.props) : { value: {}, origin: originIn(undefined) };
  const given: { record: ConstructRecord; written: Located<unknown> }[] = [];
  const owners = new Map<IConstruct, string | undefined>();
  const removed = new Set<string | undefined>();
  for (const record of cluster.records) {
    const { kind, construct, props } = record;
    if (!isInTree(construct) && (props || kind === 'instance')) {
      if (!props && kind === 'instance') removed.add(record.id);
      continue;
    }
    let written = props && read(construct, props);
    if (kind === 'instance') {
      written &&= inChartNamespace(construct, written);
      const namespace = textAt(written?.value, ['namespace']) ?? textAt(own.value, ['instanceDefaults', 'namespace']);
      owners.set(construct, written ? writtenId({ name: valueAt(written.value, ['name']), namespace }) : record.id);
    } else if (kind !== 'expectation') owners.set(construct, kind === 'policy' ? construct.node.path : kind);
    if (written) given.push({ record, written });
  }
  for (const [{ construct, id }, peer] of peers) peer.instance = owners.get(construct) ?? id;

  const all = (kind: ConstructRecord['kind']): Located<unknown>[] =>
    given.flatMap(({ record, written }) => (record.kind === kind ? written : []));
  const only = (kind: keyof typeof ONLY_ONE): Located<unknown> | undefined => {
    const isInProps =
      kind === 'operator' ? cluster.props !== undefined : (valueAt(own.value, [kind]) ?? false) !== false;
    const constructs = all(kind);
    for (const { origin } of constructs.slice(isInProps ? 0 : 1)) {
      const message = isInProps
        ? `The Environment ${chart.node.id} makes its own ${ONLY_ONE[kind]}, and has a second. Pass those props as its ${kind}.`
        : `${chart.node.path} has more than one ${ONLY_ONE[kind]}. Keep one, or give each cluster an Environment of its own.`;
      report(inputFinding('invalid-value', message, origin()));
    }
    return isInProps ? undefined : constructs[0];
  };
  const policies = given.flatMap(({ record, written }): WrittenPolicy[] => {
    if (record.kind !== 'policy') return [];
    const { construct, instance, path, isConnection } = record;
    if (!instance || !owners.has(instance.construct)) {
      const message = `The instance of ${construct.node.path} is not an Instance construct of the same environment. Pass the one that it is for.`;
      report(inputFinding('invalid-value', message, written.origin('instance')));
    }
    return [
      {
        ...written,
        path,
        isConnection,
        owner: construct.node.path,
        instance: instance && owners.get(instance.construct),
      },
    ];
  });
  const operator = only('operator');
  const otherRelease = [...appStateOf(chart).releases].find((version) => version !== DEFAULT_VERSION);
  if (!cluster.props && !operator && otherRelease !== undefined && given.length > 0) {
    const message = `${chart.node.path} has no Operator, so it would be checked against ${DEFAULT_VERSION}, while another chart has ${otherRelease}. Give it an Operator with its version and install: false.`;
    report(inputFinding('missing-field', message, undefined));
  }
  const foreign = foreignObjects(cluster, report);
  const added: Additions = {
    operator: operator ?? (cluster.props ? undefined : { value: { install: false }, origin: own.origin }),
    argocd: only('argocd'),
    clusterDefaults: only('clusterDefaults'),
    instances: all('instance'),
    objects: cluster.props ? foreign : [],
    expectations: all('expectation'),
    policies,
    removed,
  };
  const others = [...peers.keys()].map((peer) => peer.cluster).filter((other) => other !== cluster && !other.props);
  return {
    written: { ...own, name: chart.node.id, filesAt, added },
    owners,
    foreign,
    neighbours: new Set(cluster.props ? [] : others),
  };
}
