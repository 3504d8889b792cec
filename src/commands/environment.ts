import { App } from 'cdk8s';
import { Construct } from 'constructs';
import type { EnvironmentConfig } from '../../imports/config';
import type { OutputFacts } from '../checks/context';
import { runChecks } from '../checks/run';
import type { FileScope } from '../config/load/files';
import { Checks } from '../constructs/checks';
import { Environment, FILES_CONTEXT } from '../constructs/environment';
import { withOrigin } from '../constructs/origin';
import { synthesize, type Synthesis } from '../constructs/synthesize';
import type { DraftFinding } from '../data/findings/finding';
import type { Located } from '../data/findings/place';
import { announce } from '../data/findings/progress';
import { filesOf } from './output/files';
import { withWaivers } from './output/waivers';

/** An environment as a config has it: a construct of an App, or plain data. */
export type EnvironmentSource = Environment | Located<unknown>;

export interface RenderedEnvironment extends Synthesis {
  readonly files: ReadonlyMap<string, string>;
  /** Runs the rules. What validation found comes with it. */
  check(output: Omit<OutputFacts, 'files'>): DraftFinding[];
}

/** Plain data goes through the constructors that an App's author calls. A fault is a finding, and the rest is still built. */
export function buildEnvironment(name: string, source: EnvironmentSource, scope: FileScope): Synthesis {
  announce(`${name}: building the objects`);
  if (Construct.isConstruct(source)) {
    const synthesis = synthesize(source);
    return { ...synthesis, findings: [...synthesis.findings, ...Checks.of(source).ownValidations()] };
  }
  const app = new App();
  app.node.setContext(FILES_CONTEXT, scope);
  return synthesize(new Environment(app, name, withOrigin(source as Located<EnvironmentConfig>)), {
    mayBeEdited: false,
  });
}

export function renderEnvironment(name: string, source: EnvironmentSource, scope: FileScope): RenderedEnvironment {
  const synthesis = buildEnvironment(name, source, scope);
  announce(`${name}: writing YAML`);
  const files = withWaivers(filesOf(name, synthesis.objects), synthesis.environment, synthesis.objects);
  const check = (output: Omit<OutputFacts, 'files'>): DraftFinding[] => {
    announce(`${name}: running the checks`);
    return runChecks({ ...synthesis, output: { ...output, files } }, synthesis.findings);
  };
  return { ...synthesis, files, check };
}
