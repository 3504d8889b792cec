import { ApiObject, type Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { RenderedObject, ResolvedEnvironment } from '../config/model';
import { defaultPlatform } from '../config/platform';
import type { DraftFinding, Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { originIn } from '../data/findings/place';
import { INSTANCE_KIND } from '../operator/kinds';
import { buildContextOf, instancesAmong, operatorsAmong } from './build-context';
import { Collector, constructError } from './collector';
import { withIncludedProtected } from './included';
import { manifestsOf, setManifests } from './manifest';
import { namespaceBlueprints } from './namespace';
import { operatorFindings } from './operator-findings';
import { foreignPeers, peersIn } from './peers';
import { constructsIn, isA, propsOf } from './tree';

/** What one cluster's constructs come to. */
export interface Synthesis {
  readonly environment: ResolvedEnvironment;
  /** As they will be written, after resolvers and patches. */
  readonly objects: readonly RenderedObject[];
  /** What validation found. No rule has run yet. */
  readonly findings: readonly DraftFinding[];
}

/** The command takes an Environment's objects one by one, so what a `toJson` does to them all would be lost. */
function reportOwnToJson(cluster: Chart, report: Report): void {
  if (!isA(cluster, 'Environment') || !cluster._hasOwnToJson) return;
  const message = `${cluster.node.path} has a toJson of its own, which the command does not call. Patch its objects, or give the App a resolver.`;
  report(inputFinding('invalid-value', message, cluster._checked.written.origin()));
}

/** Lets lazy values, resolvers and patches act on the props. Either may add or remove a policy. */
function takeInEdits(cluster: Chart, report: Report): void {
  const running = (construct: IConstruct, usersCode: () => void): void => {
    try {
      usersCode();
    } catch (error) {
      report(constructError(construct, error, propsOf(construct)?.written.origin()));
    }
  };
  reportOwnToJson(cluster, report);
  for (const construct of constructsIn(cluster)) {
    if (!isA(cluster, 'Environment') || !ApiObject.isApiObject(construct) || isA(construct, 'Manifest')) continue;
    if (construct.kind === INSTANCE_KIND || construct.kind.endsWith('List'))
      running(construct, () => cluster._adopt(construct));
  }
  for (const construct of constructsIn(cluster)) running(construct, () => propsOf(construct)?.resolve());
  // Only now does every instance have its last name, by which it stands as a peer.
  for (const construct of constructsIn(cluster)) {
    const props = propsOf(construct);
    if (!props) continue;
    const peers = peersIn(props.resolved);
    foreignPeers(construct, peers).forEach(report);
    running(construct, () => props.refresh(peers.some(({ peer }) => isA(peer, 'Instance') && peer._wasRenamed)));
    if (!isA(construct, 'Instance')) continue;
    construct._followEdits(report);
    construct.connections._withdrawIfOpen();
  }
}

/** What a plain chart has in place of an Environment's settings. */
function chartSettings(
  chart: Chart,
  constructs: readonly IConstruct[],
): Omit<ResolvedEnvironment, 'instances' | 'included'> {
  const { operator, cluster } =
    constructs.find((each) => isA(each, 'Operator'))?._checked.value ??
    instancesAmong(constructs)[0] ??
    defaultPlatform();
  return { name: chart.node.id, origin: originIn(undefined), operator, cluster, expectations: [], waivers: [] };
}

/**
 * Builds every object of an Environment or a plain chart, in one walk. `App.synth()` takes several, and most of a plain
 * cdk8s app's time. Where no user's code holds the constructs, nothing `mayBeEdited`, which spares looking.
 */
export function synthesize(cluster: Chart, { mayBeEdited = true } = {}): Synthesis {
  const findings: DraftFinding[] = [];
  const report: Report = (finding) => findings.push(finding);
  if (mayBeEdited) takeInEdits(cluster, report);

  const constructs = constructsIn(cluster);
  const props = constructs.flatMap((construct) => propsOf(construct) ?? []);
  for (const each of props) [...each.misuses, ...each.findings].forEach(report);
  operatorFindings(cluster, constructs, operatorsAmong(constructs)).forEach(report);

  const owner = isA(cluster, 'Environment') ? cluster : undefined;
  const argocd = constructs.find((construct) => isA(construct, 'ArgoCd'));
  const settings = owner?._settings() ?? chartSettings(cluster, constructs);
  const collector = new Collector(cluster, settings, buildContextOf(cluster, report), mayBeEdited);
  // Namespaces and Applications follow from all the other objects, so they come last.
  const { objects: own, included } = collector.collect(
    constructs.filter(
      (each) => !isA(each, 'Manifest') || ![owner?._namespaces, argocd].some((scope) => scope === each.node.scope),
    ),
  );
  const environment: ResolvedEnvironment = {
    ...settings,
    argocd: argocd?._checked.value,
    instances: instancesAmong(constructs),
    included,
    dropped: props.flatMap(({ dropped }) => dropped),
  };
  if (!owner) return { environment, objects: own, findings };

  setManifests(owner._namespaces, namespaceBlueprints(environment));
  const manifests = [
    ...collector.collect(manifestsOf(owner._namespaces)).objects,
    ...withIncludedProtected(environment, own),
  ];
  argocd?._buildApplications(environment, manifests, report);
  const applications = argocd ? collector.collect(manifestsOf(argocd)).objects : [];
  return { environment, objects: [...manifests, ...applications], findings };
}
