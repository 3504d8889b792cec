import type { RenderedObject, ResolvedInstance } from '../config/model';
import type { DraftFinding, Severity } from '../data/findings/finding';
import type { RuleDescription } from '../data/findings/input-rules';
import type { Path } from '../data/findings/place';
import { qualifiedName, type KubeObject } from '../kube/object';
import type { CheckContext } from './context';

interface RuleHeader extends RuleDescription {
  readonly id: string;
  /** The ids of the rules that were merged into this one. They lift nothing: whoever names one is told the new id. */
  readonly formerly?: readonly string[];
  /** For a fault that the cluster would refuse or that no reason can make work. */
  readonly waivable?: false;
  /** Keys whose absence it may report. While one of them is misspelt or invalid, its warnings are held back. */
  readonly misses?: readonly string[];
}

/** A rule's finding. Its severity is the rule's unless it says otherwise. */
export type RuleFinding = Omit<DraftFinding, 'rule' | 'severity'> & { readonly severity?: Severity | undefined };

/** One check: a pure function, with its id, severity and description beside it. */
export interface Rule extends RuleHeader {
  check(context: CheckContext, report: (finding: RuleFinding) => void): void;
}

/** Raises a finding at a path in what is being checked now. The message gives the cause, then the fix. */
export type Flag = (path: Path, message: string, severity?: Severity) => void;

type InstanceCheck = (instance: ResolvedInstance, flag: Flag, context: CheckContext) => void;
type ObjectCheck<T extends KubeObject> = (rendered: RenderedObject<T>, flag: Flag, context: CheckContext) => void;
type ObjectChoice<T extends KubeObject> = (context: CheckContext) => readonly RenderedObject<T>[];

/** A check of one instance at a time. Paths are in the instance's config: `['spec', 'image', 'tag']`. */
export function eachInstance(check: InstanceCheck): Rule['check'] {
  return (context, report) => {
    let instance: ResolvedInstance;
    const flag: Flag = (path, message, severity) =>
      report({ subject: instance.id, place: instance.origin(...path), message, severity });
    for (instance of context.environment.instances) check(instance, flag, context);
  };
}

/** A check of some of the rendered objects, one at a time. Paths are in the object. */
export function eachObject<T extends KubeObject>(select: ObjectChoice<T>, check: ObjectCheck<T>): Rule['check'] {
  return (context, report) => {
    for (const rendered of select(context)) {
      const flag: Flag = (path, message, severity) => {
        const subject = rendered.instance?.id ?? qualifiedName(rendered.object.metadata);
        report({ subject, place: rendered.origin(...path), message, severity });
      };
      check(rendered, flag, context);
    }
  };
}

/** For a rule that looks at several kinds of thing. */
export function inTurn(...checks: Rule['check'][]): Rule['check'] {
  return (context, report) => checks.forEach((check) => check(context, report));
}

export function instanceRule({ check, ...header }: RuleHeader & { readonly check: InstanceCheck }): Rule {
  return { ...header, check: eachInstance(check) };
}

export function objectRule<T extends KubeObject>({
  select,
  check,
  ...header
}: RuleHeader & { readonly select: ObjectChoice<T>; readonly check: ObjectCheck<T> }): Rule {
  return { ...header, check: eachObject(select, check) };
}
