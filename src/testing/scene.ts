import { networkIn, type Scene } from '../access/scene';
import type { Problem, Report } from '../findings/finding';
import { settleOrStop } from '../findings/invalid-input';
import { series } from '../findings/wording';
import { oncePer } from '../net/maps';
import { loadManifestSet } from '../render/manifest-set';
import { ManifestReader } from '../render/manifest-reader';
import { sortByEnvironment, type ManifestFile } from '../render/manifest-files';
import { environmentsRendered, type RenderResult } from '../render/render';
import { isData, isList } from '../schema/data';

const fileOf = (path: string, text: string): ManifestFile => ({ path, bytes: Buffer.from(text), below: undefined });

/** Objects go the way of any manifest, so that a misspelt field in a policy fails the test and does not widen it. */
function sceneOfFiles(files: readonly ManifestFile[], environment?: Scene['environment']): Scene {
  const problems: Problem[] = [];
  const report: Report = (problem) => problems.push(problem);
  const objects = new ManifestReader(report).read(files);
  settleOrStop(problems);
  if (objects.length === 0) throw new Error('There is no Kubernetes object to ask about.');
  return { world: networkIn(environment, objects), objects, environment };
}

function sceneOfRender(result: RenderResult): Scene {
  const errors = result.findings.filter(({ severity }) => severity === 'error');
  if (errors.length > 0)
    throw new Error(['The render failed:', ...errors.map(({ rule, message }) => `${rule}: ${message}`)].join('\n'));
  const { environments } = sortByEnvironment(Object.entries(result.files).map(([path, text]) => fileOf(path, text)));
  if (environments.size > 1)
    throw new Error(`The render has ${series([...environments.keys()], 'and')}. Choose one: render(config, { env }).`);
  return sceneOfFiles([...environments.values()].flat(), environmentsRendered.get(result)?.[0]);
}

const isRenderResult = (value: unknown): value is RenderResult =>
  isData(value) && isData(value.files) && isList(value.findings);

const keptSceneOf = oncePer(sceneOfRender);

/** What a matcher's subject describes. Only a render is kept for the next question: files and lists can change. */
export function sceneOf(subject: unknown): Scene {
  if (typeof subject === 'string') return loadManifestSet({ paths: [subject] });
  if (isList(subject)) return sceneOfFiles([fileOf('objects.json', JSON.stringify(subject, null, 1))]);
  if (!isRenderResult(subject))
    throw new Error('Give expect() the result of render(), a path of manifests, or a list of Kubernetes objects.');
  return keptSceneOf(subject);
}
