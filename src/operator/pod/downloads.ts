import type { InstanceSpec } from '../../../imports/openclaw';
import type { Path } from '../../data/findings/place';
import { runsNetbird } from '../releases/0.39.0';
import { isClawHubSkill, isNpmPackage, isSkillPack, skillListsOf } from '../workspaces';

// What the operator's containers fetch from outside the pod. The agent's own calls follow from its config.
// Skill packs and autoUpdate are fetched by the operator's pod, images by the node, and backups by Jobs.

/** A service that a container calls over TCP. */
export interface DownloadSource {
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

export interface Download {
  /** The setting that causes it, in the instance. */
  readonly path: Path;
  readonly container: string;
  readonly sources: readonly DownloadSource[];
  /** Whether `spec.env` reaches the container, and with it `HTTPS_PROXY` and a mirror. Otherwise only its image can set them. */
  readonly seesEnv: boolean;
  /** What happens when it fails. */
  readonly otherwise: string;
}

const source = (name: string, hosts: readonly string[], mirrorVariable?: string): DownloadSource => ({
  name,
  hosts,
  port: 443,
  mirrorVariable,
});

const npm = (mirrorVariable = 'NPM_CONFIG_REGISTRY'): DownloadSource => source('the npm registry', [], mirrorVariable);
const CLAWHUB = 'clawhub.ai';

// ClawHub serves some skills from GitHub.
const SKILL_HUB = source('ClawHub', [CLAWHUB, 'codeload.github.com'], 'CLAWHUB_REGISTRY');
const PLUGIN_HUB = source('ClawHub', [CLAWHUB], 'OPENCLAW_CLAWHUB_URL');

// These hosts are the services' usual ones, and were not seen in a cluster.
const PYTHON = source('GitHub', ['github.com', '*.githubusercontent.com'], 'UV_PYTHON_INSTALL_MIRROR');
const OLLAMA = source("Ollama's library", ['registry.ollama.ai', '*.r2.cloudflarestorage.com']);
const TAILSCALE = [source('Tailscale', ['*.tailscale.com']), source("Let's Encrypt", ['acme-v02.api.letsencrypt.org'])];
const NETBIRD = source('NetBird', ['*.netbird.io', '*.relay.netbird.io']);

/** The source at a URL that the user gave for it. */
function servedAt(usual: DownloadSource, text: string | undefined): DownloadSource {
  if (text === undefined || !URL.canParse(text)) return { ...usual, hosts: [], isMirror: true };
  const { hostname, port, protocol } = new URL(text);
  const usualPort = protocol === 'http:' ? 80 : 443;
  return { ...usual, hosts: hostname ? [hostname] : [], port: port ? Number(port) : usualPort, isMirror: true };
}

const NO_START = 'the pod never starts';
const NO_FIRST_START = 'the pod never starts on a new volume';

interface DownloadRow extends Omit<Download, 'path' | 'sources'> {
  /** Each setting that is on, with what it fetches. */
  readonly causes: (spec: InstanceSpec) => [Path, readonly DownloadSource[]][];
}

const onlyIf = (condition: unknown, path: Path, ...sources: DownloadSource[]): [Path, DownloadSource[]][] =>
  condition ? [[['spec', ...path], sources]] : [];

const DOWNLOADS: readonly DownloadRow[] = [
  {
    container: 'init-config',
    causes: ({ config }) => onlyIf(config?.format === 'json5', ['config', 'format'], npm()),
    seesEnv: false,
    otherwise: NO_START,
  },
  {
    container: 'init-pnpm',
    causes: ({ runtimeDeps }) => onlyIf(runtimeDeps?.pnpm, ['runtimeDeps', 'pnpm'], npm('COREPACK_NPM_REGISTRY')),
    seesEnv: false,
    otherwise: NO_FIRST_START,
  },
  {
    container: 'init-python',
    causes: ({ runtimeDeps }) => onlyIf(runtimeDeps?.python, ['runtimeDeps', 'python'], PYTHON),
    seesEnv: false,
    otherwise: NO_FIRST_START,
  },
  {
    // ClawHub's client is itself an npm package.
    container: 'init-skills',
    causes: (spec) =>
      skillListsOf(spec)
        .filter(([, skills]) => !skills.every(isSkillPack))
        .map(([path, skills]) => [path, [npm(), ...(skills.some(isClawHubSkill) ? [SKILL_HUB] : [])]]),
    seesEnv: true,
    otherwise: NO_START,
  },
  {
    container: 'init-plugins',
    causes: ({ plugins = [] }) =>
      onlyIf(plugins.length, ['plugins'], npm(), ...(plugins.every(isNpmPackage) ? [] : [PLUGIN_HUB])),
    seesEnv: true,
    otherwise: NO_START,
  },
  {
    container: 'init-ollama',
    causes: ({ ollama }) => onlyIf(ollama?.enabled && ollama.models?.length, ['ollama', 'models'], OLLAMA),
    seesEnv: false,
    otherwise: 'the pod starts without those models',
  },
  {
    container: 'tailscale',
    causes: ({ tailscale }) => onlyIf(tailscale?.enabled, ['tailscale', 'enabled'], ...TAILSCALE),
    seesEnv: false,
    otherwise: 'the pod never joins the tailnet',
  },
  {
    container: 'netbird',
    causes(spec) {
      const url = spec.netbird?.managementURL;
      return onlyIf(runsNetbird(spec), ['netbird', 'enabled'], url ? servedAt(NETBIRD, url) : NETBIRD);
    },
    seesEnv: false,
    otherwise: 'the pod never joins the mesh',
  },
];

/** What the pod fetches, with the mirrors that `spec.env` names. Give it the spec `withClusterDefaults`. */
export function downloadsOf(spec: InstanceSpec): Download[] {
  const mirrored = (usual: DownloadSource): DownloadSource => {
    const variable = spec.env?.find(({ name }) => name === usual.mirrorVariable);
    return variable ? servedAt(usual, variable.value) : usual;
  };
  const downloads: Download[] = [];
  for (const { causes, container, seesEnv, otherwise } of DOWNLOADS) {
    for (const [path, sources] of causes(spec))
      downloads.push({ path, container, seesEnv, otherwise, sources: seesEnv ? sources.map(mirrored) : sources });
  }
  return downloads;
}
