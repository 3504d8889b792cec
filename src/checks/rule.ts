import type { RenderedObject, ResolvedEnvironment, ResolvedInstance } from '../config/model';
import type { DraftFinding, Severity } from '../data/findings/finding';
import type { RuleDescription } from '../data/findings/input-rules';
import { formatPath, type Origin, type Path, type Place } from '../data/findings/place';
import { qualifiedName, type KubeObject } from '../kube/object';
import type { CheckContext } from './context';

interface RuleHeader extends RuleDescription {
  readonly id: string;
  /** The ids of the rules that were merged into this one. They lift nothing: whoever names one is told the new id. */
  readonly formerly?: readonly string[];
  /** For an error that the cluster would refuse, or that no reason can make work. */
  readonly waivable?: false;
  /** Keys that the rule may report as missing. While one of them is misspelt or invalid, its warnings are held back. */
  readonly misses?: readonly string[];
}

/** A rule's finding. Its severity is the rule's unless it says otherwise. */
export type RuleFinding = Omit<DraftFinding, 'rule' | 'severity'> & { readonly severity?: Severity | undefined };

type Report = (finding: RuleFinding) => void;

/** One check: a pure function, with its id, severity and description beside it. */
export interface Rule extends RuleHeader {
  check(context: CheckContext, report: Report): void;
}

/** Raises a finding at a path in what is being checked, or at a place elsewhere. The message gives the cause, then the fix. */
export type Flag = (at: Path | Place, message: string, severity?: Severity) => void;

/** The flag for findings about one subject, whose paths `origin` locates. */
export function flagFor(report: Report, subject: string | undefined, origin: Origin): Flag {
  return (at, message, severity) => report({ subject, place: 'path' in at ? at : origin(...at), message, severity });
}

export type Check<T> = (checked: T, flag: Flag, context: CheckContext) => void;

type ObjectChoice<T extends KubeObject> = (context: CheckContext) => readonly RenderedObject<T>[];

/** A check of one instance at a time. Paths are in the instance's config: `['spec', 'image', 'tag']`. */
export function eachInstance(check: Check<ResolvedInstance>): Rule['check'] {
  return (context, report) => {
    for (const instance of context.environment.instances)
      check(instance, flagFor(report, instance.id, instance.origin), context);
  };
}

/** A check of some of the rendered objects, one at a time. Paths are in the object. */
export function eachObject<T extends KubeObject>(
  select: ObjectChoice<T>,
  check: Check<RenderedObject<T>>,
): Rule['check'] {
  return (context, report) => {
    for (const rendered of select(context)) {
      const subject = rendered.instance?.id ?? qualifiedName(rendered.object.metadata);
      check(rendered, flagFor(report, subject, rendered.origin), context);
    }
  };
}

/** A check of the environment as a whole. Paths are in its config: `['cluster', 'proxy']`. */
export function wholeEnvironment(check: Check<ResolvedEnvironment>): Rule['check'] {
  return (context, report) =>
    check(context.environment, flagFor(report, undefined, context.environment.origin), context);
}

/** For a rule that looks at several kinds of thing. */
export function inTurn(...checks: Rule['check'][]): Rule['check'] {
  return (context, report) => checks.forEach((check) => check(context, report));
}

export function instanceRule({ check, ...header }: RuleHeader & { readonly check: Check<ResolvedInstance> }): Rule {
  return { ...header, check: eachInstance(check) };
}

/** Raises a finding whose message starts with its path, so the text given here reads like "is empty. Fill it in." */
export type FieldFlag = (path: Path, text: string, severity?: Severity) => void;

type FieldCheck = (instance: ResolvedInstance, flag: FieldFlag, context: CheckContext) => void;

/** An instance rule whose findings are each about one field. */
export function fieldRule({ check, ...header }: RuleHeader & { readonly check: FieldCheck }): Rule {
  return instanceRule({
    ...header,
    check: (instance, flag, context) =>
      check(instance, (path, text, severity) => flag(path, `${formatPath(path)} ${text}`, severity), context),
  });
}

export function objectRule<T extends KubeObject>({
  select,
  check,
  ...header
}: RuleHeader & { readonly select: ObjectChoice<T>; readonly check: Check<RenderedObject<T>> }): Rule {
  return { ...header, check: eachObject(select, check) };
}
