import { ApiObject, App } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { isCalledByConfig } from '../config/load/call-site';
import { errorMessage } from '../data/findings/command-error';
import { inputFinding, type DraftFinding, type Report } from '../data/findings/finding';
import type { Origin } from '../data/findings/place';
import { shortSeries } from '../data/findings/wording';
import { compareText } from '../data/values';
import { isDnsLabel } from '../kube/names';
import { environmentOf, isEnvironment } from './records';

/** One call of `app.synth()` or `app.synthYaml()`, or one pass of ours over the user's validations. */
export interface Run {
  readonly method: 'synth' | 'synthYaml' | 'validate';
}

/** Kept on the App, since each copy of this package must see the same. */
const STATE = Symbol.for('cdk8s-openclaw.app');

interface AppState {
  run: Run | undefined;
  /** The operator releases that its plain charts install. */
  readonly releases: Set<string>;
}

function during<T>(state: AppState, method: Run['method'], work: () => T): T {
  const outer = state.run;
  state.run = { method };
  try {
    return work();
  } finally {
    state.run = outer;
  }
}

/**
 * cdk8s validates the whole App again for each chart that it writes, and has no hook around a synthesis. So its two
 * methods are wrapped, which lets a cluster tell that it is asked again in the same run, and build only once.
 */
export function appStateOf(construct: IConstruct): AppState {
  const app: App & { [STATE]?: AppState } = App.of(construct);
  if (app[STATE]) return app[STATE];
  const state: AppState = { run: undefined, releases: new Set() };
  const [synth, synthYaml] = [app.synth.bind(app), app.synthYaml.bind(app)];
  app.synth = () => {
    // The command does the writing. cdk8s would put a second copy of every object into the same folder.
    if (!isCalledByConfig() || !app.node.findAll().some(isEnvironment)) during(state, 'synth', synth);
  };
  app.synthYaml = () => during(state, 'synthYaml', synthYaml);
  return (app[STATE] = state);
}

/** What the validations of the user's own constructs say. The command asks, since it never calls `app.synth()`. */
export function ownValidations(constructs: readonly IConstruct[]): DraftFinding[] {
  const errorsOf = (construct: IConstruct): string[] => {
    try {
      return construct.node.validate();
    } catch (error) {
      return [`its validation threw: ${errorMessage(error)}`];
    }
  };
  const findingsOf = (construct: IConstruct): DraftFinding[] =>
    errorsOf(construct).map((error) =>
      inputFinding('construct-error', `${construct.node.path || 'The App'}: ${error}`, undefined),
    );
  // In one run, so that validations which call `toJson()` share a build.
  return constructs[0] ? during(appStateOf(constructs[0]), 'validate', () => constructs.flatMap(findingsOf)) : [];
}

const MAX_OBJECTS_TO_NAME = 3;

/** An App's Environments, by name and in order. Whatever else it holds would not be rendered, and is reported. */
export function environmentsInApp(app: IConstruct, origin: Origin, report: Report): Map<string, IConstruct> {
  const constructs = app.node.findAll();
  const refuse = (message: string): void => report(inputFinding('invalid-value', message, origin()));
  const outside = constructs.filter((construct) => !environmentOf(construct));
  const strays = outside.filter((construct) => ApiObject.isApiObject(construct)).map(({ node }) => node.path);
  const environments = constructs.filter(isEnvironment);
  if (strays.length > 0) {
    const names = shortSeries(strays, MAX_OBJECTS_TO_NAME);
    refuse(`Only what is in an Environment is rendered, which leaves out ${names}. Make an Environment their scope.`);
  } else {
    if (environments.length === 0) refuse("The App has no Environment. Add one: new Environment(app, 'prod').");
    ownValidations(outside).forEach(report);
  }
  const byName = new Map<string, IConstruct>();
  for (const environment of environments.sort((a, b) => compareText(a.node.id, b.node.id))) {
    const { id, path } = environment.node;
    if (!isDnsLabel(id))
      refuse(
        `The id of the Environment ${path} names its folder and its Applications. Write it in lower-case letters, digits and dashes.`,
      );
    else if (byName.has(id)) refuse(`Two Environments have the id ${id}, and would write to one folder. Rename one.`);
    else byName.set(id, environment);
  }
  return byName;
}
