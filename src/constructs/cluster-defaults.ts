import { Construct } from 'constructs';
import type { ClusterDefaultsSpec } from '../../imports/openclaw';
import { resolveClusterDefaults } from '../config/environment';
import { defaultPlatform } from '../config/platform';
import type { Located } from '../data/findings/place';
import { withoutEmptyLists } from '../data/values';
import { WAVES, withSyncSettings } from '../kube/argocd';
import { objectFile } from '../kube/layout';
import { API_VERSION, CLUSTER_DEFAULTS_KIND, CLUSTER_DEFAULTS_NAME } from '../operator/kinds';
import { fixed, setManifests, type Blueprint } from './manifest';
import { Operator } from './operator';
import { originOf } from './origin';
import { plainProps, Props } from './props';
import { environmentOf } from './tree';

function blueprintOf({ value, origin }: Located<ClusterDefaultsSpec>): Blueprint {
  const metadata = { name: CLUSTER_DEFAULTS_NAME };
  const object = { apiVersion: API_VERSION, kind: CLUSTER_DEFAULTS_KIND, metadata, spec: withoutEmptyLists(value) };
  return fixed({
    object: withSyncSettings(object, { wave: WAVES.customResource, crdElsewhere: true }),
    role: 'clusterDefaults',
    file: objectFile(object),
    origin: (key, ...path) => (key === 'spec' ? origin(...path) : origin()),
  });
}

/** The OpenClawClusterDefaults singleton, under the one name that the operator reads. */
export class ClusterDefaults extends Construct {
  /** @internal */
  readonly _kind = 'ClusterDefaults';
  /** @internal */
  readonly _operator = Operator._of(this);
  /** @internal */
  readonly _checked: Props<ClusterDefaultsSpec>;

  constructor(scope: Construct, id: string, props: ClusterDefaultsSpec) {
    super(scope, id);
    props = plainProps(props);
    const origin = originOf(this, props, new.target, environmentOf(this) ? ['clusterDefaults'] : []);
    const platform = this._operator?._checked;
    this._checked = new Props(
      this,
      { value: props, origin },
      {
        validate: (written, report, dropped) =>
          resolveClusterDefaults(written, (platform?.value ?? defaultPlatform()).operator.release, report, dropped),
        build: (value) => setManifests(this, new Map([['Resource', blueprintOf({ value, origin })]])),
        reads: [platform],
      },
    );
  }
}
