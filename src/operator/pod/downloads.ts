import type { InstanceSpec } from '../../../imports/openclaw';
import type { Path } from '../../data/findings/place';
import { textAt } from '../../data/values';
import { meshOf } from '../versions';
import { isClawHubSkill, isNpmPackage, isSkillPack, skillListsOf } from '../workspaces';

// What the operator's containers fetch from outside the pod. The agent's own calls follow from its config.
// Skill packs and autoUpdate are fetched by the operator's pod, images by the node, and backups by Jobs.

/** A service that a container calls over TCP. */
interface DownloadSource {
  /** As a message names it. */
  readonly name: string;
  /** Empty where only the user can say which host it is. `*.` stands for one label. */
  readonly hosts: readonly string[];
  readonly port: number;
  /** The variable that points the container to a mirror. */
  readonly mirrorVariable?: string;
  /** Whether the instance's settings chose the host, or left it to a value that is not in the render. */
  readonly isMirror?: true;
}

interface Download {
  /** The setting that causes it, in the instance. */
  readonly path: Path;
  readonly container: string;
  readonly sources: readonly DownloadSource[];
  /** Whether `spec.env` reaches the container, and with it `HTTPS_PROXY` and a mirror. Otherwise only its image can set them. */
  readonly seesEnv: boolean;
  /** What happens when it fails. */
  readonly otherwise: string;
}

function source(name: string, hosts: readonly string[], mirrorVariable?: string): DownloadSource {
  return { name, hosts, port: 443, mirrorVariable };
}

const npm = (mirrorVariable = 'NPM_CONFIG_REGISTRY'): DownloadSource => source('the npm registry', [], mirrorVariable);
const CLAWHUB = 'clawhub.ai';

// ClawHub serves some skills from GitHub.
const SKILL_HUB = source('ClawHub', [CLAWHUB, 'codeload.github.com'], 'CLAWHUB_REGISTRY');
const PLUGIN_HUB = source('ClawHub', [CLAWHUB], 'OPENCLAW_CLAWHUB_URL');

// These hosts are the services' usual ones, and were not seen in a cluster.
const PYTHON = source('GitHub', ['github.com', '*.githubusercontent.com'], 'UV_PYTHON_INSTALL_MIRROR');
const OLLAMA = source("Ollama's library", ['registry.ollama.ai', '*.r2.cloudflarestorage.com']);

/** The source at a URL that the user gave for it. */
function servedAt(usual: DownloadSource, text: string | undefined): DownloadSource {
  if (text === undefined || !URL.canParse(text)) return { ...usual, hosts: [], isMirror: true };
  const { hostname, port, protocol } = new URL(text);
  const usualPort = protocol === 'http:' ? 80 : 443;
  return { ...usual, hosts: hostname ? [hostname] : [], port: port ? Number(port) : usualPort, isMirror: true };
}

const NO_START = 'the pod never starts';
const NO_FIRST_START = 'the pod never starts on a new volume';

const SEE_ENV = ['init-skills', 'init-plugins'];

/** What the pod fetches, with the mirrors that `spec.env` names. Give it the spec `withClusterDefaults`. */
export function downloadsOf(spec: InstanceSpec): Download[] {
  const mirrored = (usual: DownloadSource): DownloadSource => {
    const variable = spec.env?.find(({ name }) => name === usual.mirrorVariable);
    return variable ? servedAt(usual, variable.value) : usual;
  };
  const downloads: Download[] = [];
  const add = (container: string, at: Path, usual: DownloadSource[], otherwise = NO_START): void => {
    const seesEnv = SEE_ENV.includes(container);
    const sources = seesEnv ? usual.map(mirrored) : usual;
    downloads.push({ path: ['spec', ...at], container, sources, seesEnv, otherwise });
  };

  const { config, runtimeDeps, plugins, ollama } = spec;
  if (config?.format === 'json5') add('init-config', ['config', 'format'], [npm()]);
  if (runtimeDeps?.pnpm) add('init-pnpm', ['runtimeDeps', 'pnpm'], [npm('COREPACK_NPM_REGISTRY')], NO_FIRST_START);
  if (runtimeDeps?.python) add('init-python', ['runtimeDeps', 'python'], [PYTHON], NO_FIRST_START);
  for (const [[, ...at], skills] of skillListsOf(spec)) {
    // ClawHub's client is itself an npm package.
    if (!skills.every(isSkillPack)) add('init-skills', at, skills.some(isClawHubSkill) ? [npm(), SKILL_HUB] : [npm()]);
  }
  if (plugins?.length) add('init-plugins', ['plugins'], plugins.every(isNpmPackage) ? [npm()] : [npm(), PLUGIN_HUB]);
  if (ollama?.enabled && ollama.models?.length)
    add('init-ollama', ['ollama', 'models'], [OLLAMA], 'the pod starts without those models');
  const mesh = meshOf(spec);
  if (mesh) {
    const url = mesh.urlField && textAt(spec, [mesh.field, mesh.urlField]);
    const usual = Object.entries(mesh.services).map(([name, hosts]) => source(name, hosts));
    add(mesh.field, [mesh.field, 'enabled'], url ? usual.map((each) => servedAt(each, url)) : usual, mesh.otherwise);
  }
  return downloads;
}
