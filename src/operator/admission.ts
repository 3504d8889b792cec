// The limits of the operator's webhook. Its binary never registers it, so no cluster enforces them.

/** Both ends are allowed. */
export const AUTO_UPDATE_RANGES = {
  checkInterval: { least: '1h', most: '168h' },
  healthCheckTimeout: { least: '2m', most: '30m' },
} as const;

export const MAX_PACKAGE_NAME_LENGTH = 128;
export const PACKAGE_NAME = /^[\w./@-]+$/;
/** `OWNER/REPO/PATH`. A slash after the @ is part of a Git ref. */
export const SKILL_PACK = /^[^/@]+\/[^/@]+\/./;
export const PACKAGE_PREFIXES = { skills: ['npm:', 'pack:'], plugins: ['npm:'] } as const;

export const FORCE_PATH = /^[\w-]+(\.[\w-]+)*$/;

export const MAX_WORKSPACE_PATH_LENGTH = 253;
export const AGENT_CONFIG_FILE = 'openclaw.json';

/** The sidecars whose image should have a digest. */
export const PINNED_SIDECARS = ['chromium', 'ollama', 'webTerminal'] as const;

/** The names of variables that configure a model provider. */
export const PROVIDER_VARIABLE =
  /_API_KEY$|^(AWS_ACCESS_KEY_ID|AWS_ROLE_ARN|AZURE_OPENAI_ENDPOINT|GOOGLE_APPLICATION_CREDENTIALS)$/;
