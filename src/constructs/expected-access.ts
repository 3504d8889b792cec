import { Construct } from 'constructs';
import type { Expectation } from '../../imports/config';
import { resolveExpectation } from '../config/environment';
import type { Located } from '../data/findings/place';
import { Props } from './props';

/** One call of `Environment.expect`. It is a construct so that lazy values and resolvers act on it as on any props. */
export class ExpectedAccess extends Construct {
  readonly _checked: Props<Located<Expectation>[]>;

  constructor(scope: Construct, id: string, written: Located<unknown>) {
    super(scope, id);
    this._checked = new Props(this, written, {
      validate: (resolved, report) => resolveExpectation(resolved, ['expect'], report),
    });
  }
}
