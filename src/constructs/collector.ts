import { ApiObject, type Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { validateContent, validateIncluded } from '../config/includes';
import { cleanExports } from '../config/load/exports';
import type { RenderedObject, ResolvedEnvironment } from '../config/model';
import { errorMessage } from '../data/findings/command-error';
import type { DraftFinding, Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import type { Origin, Place } from '../data/findings/place';
import { objectFile } from '../kube/layout';
import { qualifiedName, type KubeObject } from '../kube/object';
import { objectsIn, type LocatedObject } from '../kube/validate';
import { INSTANCE_KIND } from '../operator/kinds';
import type { BuildContext } from './build-context';
import type { Manifest } from './manifest';
import { foreignOrigin } from './origin';
import { reportRoundedNumbers } from './rounded-numbers';
import { isA } from './tree';

/** For what the user's code throws at synthesis: a lazy value, a resolver, a patch, or a construct of cdk8s-plus. */
export function constructError({ node }: IConstruct, error: unknown, place: Place | undefined): DraftFinding {
  // A failed patch goes on to print the whole object, secrets and all.
  const [reason = ''] = errorMessage(error)
    .replace(/^Failed serializing .*?': (\w*Error: )?/, '')
    .split('\n');
  const message = `${node.path} could not be written: ${reason.replace(/\.$/, '')}. Correct that construct, or its patch.`;
  return inputFinding('construct-error', message, place);
}

/** Turns ApiObjects into what will be written, and validates each that is not as our constructs built it. */
export class Collector {
  constructor(
    private readonly cluster: Chart,
    private readonly settings: Pick<ResolvedEnvironment, 'operator' | 'origin'>,
    private readonly context: BuildContext,
    private readonly mayBeEdited: boolean,
  ) {}

  /** `included` are the user's own among the objects, from files and from constructs alike. */
  collect(constructs: readonly IConstruct[]): { objects: RenderedObject[]; included: LocatedObject[] } {
    const all = constructs.flatMap((construct) => (ApiObject.isApiObject(construct) && this.render(construct)) || []);
    const written = all.filter(({ role }) => role === 'included');
    const needsNamespaces = isA(this.cluster, 'Environment');
    const included = validateIncluded(written, this.settings.operator.release, needsNamespaces, this.context.report);
    const objects = [...all.filter(({ role }) => role !== 'included'), ...included];
    if (this.mayBeEdited) for (const object of objects) reportRoundedNumbers(object, this.context.report);
    return { objects, included };
  }

  private render(apiObject: ApiObject): RenderedObject | undefined {
    if (!isA(apiObject, 'Manifest')) return this.renderForeign(apiObject);
    const built = apiObject.build(this.context);
    return built && this.mayBeEdited ? this.withEdits(apiObject, built) : built;
  }

  private withEdits(manifest: Manifest, built: RenderedObject): RenderedObject {
    const edited = this.serialized(manifest, manifest.patchOrigin ?? built.origin, () => manifest.edited(built.object));
    if (!edited || edited === built.object) return built;
    const subject = built.instance?.id ?? qualifiedName(built.object.metadata);
    const report: Report = (finding) => {
      const message = `${finding.message} It comes from a patch or a resolver of ${manifest.node.path}.`;
      const blame = finding.severity === 'error' && { message, place: manifest.patchOrigin?.() ?? finding.place };
      this.context.report({ ...finding, subject, ...blame });
    };
    const [whole] = objectsIn(edited, built.origin, report);
    const object =
      whole && built.role !== 'included'
        ? validateContent(whole, this.settings.operator.release, report)
        : whole?.object;
    if (!object) return built;
    const identity = ({ apiVersion, kind, metadata }: KubeObject): string =>
      `${apiVersion} ${kind} ${qualifiedName(metadata)}`;
    if (identity(object) === identity(built.object)) return { ...built, object, unedited: built.object };
    const message = `This ${built.object.kind} may not become ${identity(object)}, since other objects and its file go by its name. Set the name in the props.`;
    report(inputFinding('invalid-value', message, built.origin('metadata', 'name')));
    return built;
  }

  /** An object of the user's own, such as one of cdk8s-plus. */
  private renderForeign(apiObject: ApiObject): RenderedObject | undefined {
    const origin = foreignOrigin(apiObject, this.settings.origin);
    const json = this.serialized(apiObject, origin, () => apiObject.toJson() as KubeObject);
    // A plain chart is applied by other means than ours, which may need no name, say.
    const object = json && isA(this.cluster, 'Environment') ? this.asIncluded(apiObject, json, origin) : json;
    return object && { object, role: 'included', file: objectFile(object), origin };
  }

  /** An Environment has adopted each List and instance by now, unless a patch or a subclass hid its kind. */
  private asIncluded({ node, kind }: ApiObject, json: unknown, origin: Origin): KubeObject | undefined {
    const { report } = this.context;
    const [first, second] = cleanExports(objectsIn(json, origin, report), report);
    if (!second && first?.object.kind !== INSTANCE_KIND) return first?.object;
    const message = `${node.path} is made as a ${kind}, and comes out as ${second ? 'several objects' : `an ${INSTANCE_KIND}`}. Make it with that kind, or as a List.`;
    report(inputFinding('invalid-value', message, origin()));
    return undefined;
  }

  private serialized(apiObject: ApiObject, origin: Origin, toJson: () => KubeObject): KubeObject | undefined {
    try {
      return toJson();
    } catch (error) {
      const subject = qualifiedName({ name: apiObject.name, namespace: apiObject.metadata.namespace });
      this.context.report({ ...constructError(apiObject, error, origin()), subject });
      return undefined;
    }
  }
}
