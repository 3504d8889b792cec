import { ApiObject } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import { writtenEnvironments } from '../config/environment';
import { validationFindings } from '../constructs/checks';
import { environmentOf, isA } from '../constructs/tree';
import type { Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import type { Located, Origin } from '../data/findings/place';
import { shortSeries } from '../data/findings/wording';
import { compareText } from '../data/values';
import { isDnsLabel } from '../kube/names';
import type { EnvironmentSource } from './environment';

const MAX_OBJECTS_TO_NAME = 3;

function environmentsInApp(app: IConstruct, origin: Origin, report: Report): Map<string, EnvironmentSource> {
  const constructs = app.node.findAll();
  const refuse = (message: string): void => report(inputFinding('invalid-value', message, origin()));
  const outside = constructs.filter((construct) => !environmentOf(construct));
  const strays = outside.filter((construct) => ApiObject.isApiObject(construct)).map(({ node }) => node.path);
  const environments = constructs.filter((construct) => isA(construct, 'Environment'));
  if (strays.length > 0) {
    refuse(
      `Only what is in an Environment is rendered, which leaves out ${shortSeries(strays, MAX_OBJECTS_TO_NAME)}. Make an Environment their scope.`,
    );
  } else {
    if (environments.length === 0) refuse("The App has no Environment. Add one: new Environment(app, 'prod').");
    outside.flatMap(validationFindings).forEach(report);
  }
  const byName = new Map<string, EnvironmentSource>();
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

/** The environments of a config that is an App or plain data, by name and in order. */
export function environmentsOf(config: Located<unknown>, report: Report): Map<string, EnvironmentSource> {
  return Construct.isConstruct(config.value)
    ? environmentsInApp(config.value.node.root, config.origin, report)
    : new Map(writtenEnvironments(config, report));
}
