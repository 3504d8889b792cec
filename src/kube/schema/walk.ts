import type { DraftFinding, Report } from '../../data/findings/finding';
import { inputFinding, type InputRuleId } from '../../data/findings/input-rules';
import { formatPath, type Origin, type Path, type PathStep } from '../../data/findings/place';

export interface Validation {
  /** Maps a path inside the value to where it was written. */
  readonly origin: Origin;
  readonly report: Report;
  /** Goes before each path in a message, to say what the value is. */
  readonly label?: Path;
  /** What a message calls the whole value, where there is no label. */
  readonly noun?: string;
  /** Gets the sound items of each list that is dropped, nested as they are in the whole value. */
  readonly onDropped?: ((sound: unknown) => void) | undefined;
}

/** Stands for a value whose fault has been reported. */
export const INVALID = Symbol('invalid');

/** Where one validation has got to, and how it reports from there. A `fault` is words that follow the path. */
export class Walk {
  readonly path: PathStep[] = [];
  faults = 0;

  constructor(private readonly context: Validation) {}

  at<T>(step: PathStep, visit: () => T): T {
    this.path.push(step);
    const result = visit();
    this.path.pop();
    return result;
  }

  warn(rule: InputRuleId, fault: string): void {
    this.context.report({ ...this.finding(rule, fault), severity: 'warning' });
  }

  fail(rule: InputRuleId, fault: string): typeof INVALID {
    this.faults++;
    this.context.report(this.finding(rule, fault));
    return INVALID;
  }

  /** A list with a broken item is dropped whole, so that the indexes in later findings stay true. */
  drop(items: readonly unknown[]): typeof INVALID {
    const nest = (inner: unknown, step: PathStep): unknown =>
      Object.assign(typeof step === 'number' ? [] : {}, { [step]: inner });
    this.context.onDropped?.(this.path.reduceRight(nest, items));
    return INVALID;
  }

  private finding(rule: InputRuleId, fault: string): DraftFinding {
    const { origin, label = [], noun = 'The document' } = this.context;
    return inputFinding(rule, `${formatPath([...label, ...this.path]) || noun} ${fault}`, origin(...this.path));
  }
}
