import type { Chart } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import { runChecks } from '../checks/run';
import { errorMessage } from '../data/findings/command-error';
import { describeFinding, toFinding, type Finding, type DraftFinding } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { append } from '../data/groups';
import { synthesize } from './synthesize';
import { clusterOf, constructsIn, isA } from './tree';
import { unwritableText } from './unwritable-text';

const ID = 'OpenClawChecks';

function findingsIn(cluster: Chart, isWrittenByCdk8s: boolean): DraftFinding[] {
  const synthesis = synthesize(cluster);
  return runChecks(synthesis, [...synthesis.findings, ...(isWrittenByCdk8s ? unwritableText(synthesis.objects) : [])]);
}

/** Runs the command's checks as cdk8s validations, once for each cluster, so that an error fails `app.synth()`. */
export class Checks extends Construct {
  /** The errors of the last run that have not been asked for. Whoever asks twice may have changed the tree since. */
  private readonly errors = new Map<IConstruct, string[]>();
  private isMuted = false;

  private constructor(private readonly cluster: Chart) {
    super(cluster, ID);
    this.validateFor(cluster);
  }

  static of(construct: IConstruct): Checks {
    const cluster = clusterOf(construct);
    return (cluster.node.tryFindChild(ID) as Checks | undefined) ?? new Checks(cluster);
  }

  /** Makes an Instance's validation fail with the errors about it. All others are the chart's. */
  validateFor(construct: IConstruct): void {
    construct.node.addValidation({
      validate: () => {
        if (this.isMuted) return [];
        // A chart is validated before its children, which use its run.
        if (construct === this.cluster || !this.errors.has(construct)) this.run();
        const errors = this.errors.get(construct) ?? [];
        this.errors.delete(construct);
        return errors;
      },
    });
  }

  /** What the validations of the user's own constructs say. The command asks, since it never calls `app.synth()`. */
  ownValidations(): DraftFinding[] {
    this.isMuted = true;
    const drafts = constructsIn(this.cluster).flatMap(validationFindings);
    this.isMuted = false;
    return drafts;
  }

  private run(): void {
    const drafts = findingsIn(this.cluster, true);
    const instances = constructsIn(this.cluster).filter((construct) => isA(construct, 'Instance'));
    const owners = new Map(instances.map((instance) => [instance._subject, instance]));
    for (const construct of [this.cluster, ...instances]) this.errors.set(construct, []);
    for (const draft of drafts.filter(({ severity }) => severity === 'error')) {
      append(this.errors, owners.get(draft.subject) ?? this.cluster, `${draft.rule}: ${describeFinding(draft)}`);
    }
  }
}

export function validationFindings({ node }: IConstruct): DraftFinding[] {
  let errors: string[];
  try {
    errors = node.validate();
  } catch (error) {
    errors = [`its validation threw: ${errorMessage(error)}`];
  }
  return errors.map((error) => inputFinding('construct-error', `${node.path || 'The App'}: ${error}`, undefined));
}

/** All that the checks find in a construct's Environment or chart. Errors also fail `app.synth()`; warnings show only here. */
export function findingsOf(scope: IConstruct): Finding[] {
  const cluster = clusterOf(scope);
  const findings = findingsIn(cluster, !isA(cluster, 'Environment')).map(toFinding);
  // A patched object is validated again, which repeats the warnings about its props.
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}
