import type { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { ArgoCdConfig } from '../../../imports/config';
import { applicationName, DEFAULT_PREFIX, planApplication, planApplications } from '../../config/applications';
import type { RenderedObject, ResolvedEnvironment } from '../../config/model';
import { argocd as schema, ARGOCD_DEFAULTS } from '../../config/schema/argocd';
import type { Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { didYouMean } from '../../data/findings/suggest';
import { compareText } from '../../data/values';
import { ARGOCD_FOLDER, argocdFile, PLATFORM_FOLDER } from '../../kube/layout';
import type { KubeObject } from '../../kube/object';
import { validate } from '../../kube/schema/validate';
import { hostKindsOf } from '../host-objects';
import { fixed, Manifest, setManifests } from '../manifest';
import { originOf } from '../origin';
import { plainProps, Props } from '../props';
import { constructsIn, environmentOf, isA } from '../tree';
import { application, ARGOCD_API_VERSION, type Destination, type Site } from './application';
import { project, pruneMarker } from './project';

export type ArgoCdProps = ArgoCdConfig;

const OWN_CLUSTER = { server: 'https://kubernetes.default.svc' };

function namespacesOf(objects: readonly RenderedObject[]): string[] {
  return [...new Set(objects.flatMap(({ object }) => object.metadata.namespace ?? []))].sort(compareText);
}

function siteOf(environment: string, argocd: ArgoCdConfig): Site {
  const project = argocd.project ?? `${argocd.prefix ?? DEFAULT_PREFIX}-${environment}`;
  return { ...argocd, environment, project, namespace: argocd.namespace ?? ARGOCD_DEFAULTS.namespace };
}

/** By the name of their file. `manifests` are all that goes to the target cluster. */
function argoCdObjects(
  environment: ResolvedEnvironment,
  site: Site,
  manifests: readonly RenderedObject[],
): Map<string, KubeObject> {
  const objects = new Map<string, KubeObject>();
  const inTarget = (namespace: string): Destination => ({ ...(site.destination ?? OWN_CLUSTER), namespace });
  const home = { ...OWN_CLUSTER, namespace: site.namespace };
  // A team's namespaces are there from the start, so that nothing in its files changes the project.
  const teams = environment.teams?.flatMap(({ namespaces }) => namespaces) ?? [];
  const written = [...new Set([...namespacesOf(manifests), ...teams])].sort(compareText);
  const destinations = [home, ...[...written, ...(site.retiring?.namespaces ?? [])].map(inTarget)];
  for (const planned of planApplications(environment, manifests)) {
    // Every object names its own namespace, but the project must still allow the Application's.
    const { operator } = environment;
    const isOperators = planned.folder === PLATFORM_FOLDER && operator.install;
    const destination = inTarget(
      (isOperators ? undefined : (namespacesOf(planned.objects)[0] ?? written[0])) ?? operator.namespace,
    );
    destinations.push(destination);
    objects.set(planned.shortName, application(site, planned, destination));
  }
  const root = planApplication(environment, ARGOCD_FOLDER, []);
  objects.set(root.shortName, application(site, root, home));
  const allowed = manifests.map(({ object }) => object);
  const appProject = project(
    { ...site, hasTeams: teams.length > 0 },
    allowed,
    destinations,
    hostKindsOf(environment.cluster),
  );
  return objects.set('project', appProject).set('prune-order', pruneMarker(appProject));
}

/**
 * An Environment's AppProject, an Application for each folder of its manifests, and a root Application that keeps them
 * current. They point at the folders that the command writes. The `argocd` prop of an Environment makes one of these.
 */
export class ArgoCd extends Construct {
  /** @internal */
  readonly _kind = 'ArgoCd';
  /** @internal */
  readonly _checked: Props<ArgoCdConfig | undefined>;
  private readonly askedFor = new Set<string>();

  constructor(scope: Construct, id: string, props: ArgoCdProps) {
    super(scope, id);
    props = plainProps(props);
    const origin = originOf(this, props, new.target, ['argocd']);
    this._checked = new Props(
      this,
      { value: props, origin },
      {
        validate: ({ value }, report) =>
          validate(value, schema, { origin, report, label: ['argocd'] }) as ArgoCdConfig | undefined,
      },
    );
    const environment = environmentOf(this);
    if (!environment || constructsIn(environment).some((other) => other !== this && isA(other, 'ArgoCd'))) {
      const message = `${this.node.path} must be the one ArgoCd of an Environment, since it points at that Environment's folders. Move it, or remove it.`;
      this._checked.misuses.push(inputFinding('invalid-value', message, origin()));
    }
  }

  /** The AppProject, to patch. */
  get project(): ApiObject {
    return this.child('project', 'AppProject', this.site().project);
  }

  /** An Application, to patch. It is named as its file in `dist/ENV/argocd`: `root`, `operator`, `ns.NAMESPACE` or `app.NAME`. */
  application(name: string): ApiObject {
    const site = this.site();
    return this.child(name, 'Application', applicationName({ name: site.environment, argocd: site }, name));
  }

  /** @internal */
  _buildApplications(environment: ResolvedEnvironment, manifests: readonly RenderedObject[], report: Report): void {
    const { value, written } = this._checked;
    const objects = value ? argoCdObjects(environment, this.site(), manifests) : new Map<string, KubeObject>();
    for (const name of value ? this.askedFor : []) {
      const message = `There is no Application ${name} to patch.${didYouMean(name, objects.keys()) || ' Name one as its file is named.'}`;
      if (!objects.has(name)) report(inputFinding('invalid-value', message, written.origin()));
    }
    const blueprints = [...objects].map(
      ([name, object]) =>
        [name, fixed({ object, role: 'argocd', file: argocdFile(name), origin: () => written.origin() })] as const,
    );
    setManifests(this, new Map(blueprints));
  }

  private site(): Site {
    return siteOf(environmentOf(this)?.node.id ?? '', this._checked.value ?? { repoURL: '' });
  }

  /** Which objects there are is known only at synthesis, which fills this one in. */
  private child(id: string, kind: string, name: string): ApiObject {
    this.askedFor.add(id);
    const header = { apiVersion: ARGOCD_API_VERSION, kind, metadata: { name, namespace: this.site().namespace } };
    return (
      (this.node.tryFindChild(id) as Manifest | undefined) ?? new Manifest(this, id, { header, build: () => undefined })
    );
  }
}
