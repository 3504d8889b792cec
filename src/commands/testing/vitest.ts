// Imports nothing from vitest, so it loads from CommonJS too.

import { App, Chart } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import type { ConnectionEnd, Port } from '../../../imports/config';
import { sortByEnvironment, type ManifestFile } from '../../config/load/manifest-files';
import { ManifestReader } from '../../config/load/manifest-reader';
import { environmentOf, isEnvironment } from '../../constructs/records';
import { findingsOrStop } from '../../data/findings/command-error';
import { collecting } from '../../data/findings/finding';
import { series } from '../../data/findings/wording';
import { oncePer } from '../../data/memoize';
import { isData, isList } from '../../data/values';
import { answerTo } from '../../query/answer';
import { Cluster, type QueryContext } from '../../query/cluster';
import { judgeStrictly } from '../../query/verdict';
import { loadManifestSet } from '../manifest-set';
import { checkedEnd } from '../queries';
import { ENVIRONMENT, render, type RenderResult } from '../render';
import { answerText } from '../report/answer';
import { toMatchDist, type DistOptions } from './dist';

const fileOf = (path: string, text: string): ManifestFile => ({ path, bytes: Buffer.from(text), below: undefined });

/** Objects go the way of any manifest, so that a misspelt field in a policy fails the test and does not widen it. */
function contextOfFiles(files: readonly ManifestFile[], environment?: QueryContext['environment']): QueryContext {
  const [objects, drafts] = collecting((report) => new ManifestReader(report).read(files));
  findingsOrStop(drafts);
  if (objects.length === 0) throw new Error('There is no Kubernetes object to ask about.');
  return { network: Cluster.of(objects, environment).network, environment };
}

function contextOfRender(result: RenderResult & { [ENVIRONMENT]?: QueryContext['environment'] }): QueryContext {
  const errors = result.findings.filter(({ severity }) => severity === 'error');
  if (errors.length > 0)
    throw new Error(['The render failed:', ...errors.map(({ rule, message }) => `${rule}: ${message}`)].join('\n'));
  const { environments } = sortByEnvironment(Object.entries(result.files).map(([path, text]) => fileOf(path, text)));
  if (environments.size > 1)
    throw new Error(
      `The render has ${series([...environments.keys()], 'and')}. Choose one: give expect() that Environment, or render(config, { env }).`,
    );
  return contextOfFiles([...environments.values()].flat(), result[ENVIRONMENT]);
}

const isRenderResult = (value: unknown): value is RenderResult =>
  isData(value) && isData(value.files) && isList(value.findings);

const keptContextOf = oncePer(contextOfRender);

/** An App stands for its one Environment, and any other construct for the Environment or chart that it is in. */
function contextOfConstruct(construct: IConstruct): QueryContext {
  const app = App.of(construct);
  const env = environmentOf(construct)?.node.id;
  if (env !== undefined || (app.node.findAll().some(isEnvironment) && construct === app))
    return contextOfRender(render(app, { env }));
  const charts = construct === app ? app.charts : [Chart.of(construct)];
  return contextOf(charts.flatMap((chart): unknown[] => chart.toJson()));
}

/** What a matcher's subject describes. Only a render is kept for the next question: files, lists and constructs can change. */
function contextOf(subject: unknown): QueryContext {
  if (typeof subject === 'string') return loadManifestSet({ paths: [subject] });
  if (Construct.isConstruct(subject)) return contextOfConstruct(subject);
  if (isList(subject)) return contextOfFiles([fileOf('objects.json', JSON.stringify(subject, null, 1))]);
  if (!isRenderResult(subject))
    throw new Error(
      'Give expect() an App, an Environment, a chart, the result of render(), a path of manifests, or a list of objects.',
    );
  return keptContextOf(subject);
}

export type { DistOptions };

export type ConnectionArguments = [from: ConnectionEnd, to: ConnectionEnd, port: Port | (string & {})];

export type Matcher = (
  subject: unknown,
  ...connection: ConnectionArguments
) => { pass: boolean; message: () => string };

function matcher(wanted: 'allowed' | 'denied'): Matcher {
  return (subject, from, to, port) => {
    const question = { from: checkedEnd(from, 'from'), to: checkedEnd(to, 'to'), port };
    const judgement = judgeStrictly(contextOf(subject), question);
    // These are thrown, so that they fail under `.not` as well.
    if (judgement instanceof Error) throw judgement;
    if (judgement.verdict === 'undecided')
      throw new Error(`The connection cannot be decided.\n\n${answerText(answerTo(judgement))}`);
    const pass = judgement.verdict === wanted;
    const reason = (): string => answerText(answerTo(judgement), { withRemedies: pass !== (wanted === 'allowed') });
    return { pass, message: () => `Expected the connection ${pass ? 'not ' : ''}to be ${wanted}.\n\n${reason()}` };
  };
}

/** For `expect.extend(matchers)`. */
export const matchers = { toAllow: matcher('allowed'), toDeny: matcher('denied'), toMatchDist };

// Vitest's assertions extend this interface. From CommonJS, `declare module 'vitest'` would miss a user's ES modules.
declare global {
  // eslint-disable-next-line @typescript-eslint/no-namespace
  namespace jest {
    // eslint-disable-next-line @typescript-eslint/no-empty-object-type, @typescript-eslint/no-unused-vars -- the parameters must be Vitest's own
    interface Matchers<R, T = {}> {
      /**
       * Passes if the connection is allowed on all of its ports and addresses.
       * The subject is an App, an Environment, a chart, the result of `render`, a path of manifests, or a list of
       * objects. Only an Environment and a render know the names in `cluster`. An unknown or misspelt end or port,
       * or an answer that is undecided, fails the test with or without `.not`.
       */
      toAllow(...connection: ConnectionArguments): R;
      /** Passes if no part of the connection is allowed. `.not.toAllow` also passes for one that is partly open. */
      toDeny(...connection: ConnectionArguments): R;
      /**
       * Passes if the output folder is what the config at this path gives. Under `--update` it renders it, with
       * Vitest 4.1 or later.
       */
      toMatchDist(options?: DistOptions): R;
    }
  }
}
