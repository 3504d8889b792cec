import * as k8s from '../../../imports/k8s-schemas';
import { choice, described, flag, formatted, int32, list, object, text, textList } from '../../kube/schema/build';
import { resources, sidecarImage } from './containers';

const existingClaim = formatted('An existing PersistentVolumeClaim to use.', 'objectName');

export const chromium = object('A headless browser beside the agent.', {
  enabled: flag('Run the browser.', false),
  image: sidecarImage('docker.io/chromedp/headless-shell', 'stable'),
  resources,
  extraArgs: textList('Further command-line arguments.'),
  extraEnv: list('Further environment variables.', k8s.EnvVar),
  persistence: object("A volume for the browser's profile.", {
    enabled: flag('Keep the profile across restarts.', false),
    size: formatted('Size of the volume.', 'quantity', { default: '1Gi' }),
    storageClass: formatted('StorageClass of the volume.', 'objectName'),
    existingClaim,
  }),
});

export const ollama = object('A model server beside the agent.', {
  enabled: flag('Run Ollama.', false),
  image: sidecarImage('docker.io/ollama/ollama', 'latest'),
  resources,
  gpu: int32('NVIDIA GPUs to ask for.', { minimum: 0 }),
  models: textList('Models to pull before the agent starts.', undefined, { maxItems: 10 }),
  storage: object('Where models are kept.', {
    sizeLimit: formatted('Size of the temporary volume.', 'quantity', { default: '20Gi' }),
    existingClaim,
  }),
});

export const tailscale = object('Access to the agent over a tailnet.', {
  enabled: flag('Run Tailscale.', false),
  mode: choice('Serve the tailnet alone, or the internet too.', ['serve', 'funnel'], 'serve'),
  image: sidecarImage('ghcr.io/tailscale/tailscale', 'latest'),
  resources,
  hostname: text("The device's name. The instance's, if left out."),
  authKeySecretRef: described('The Secret that holds the auth key.', k8s.LocalObjectReference),
  authKeySecretKey: text('The key in that Secret.', { default: 'authkey' }),
  authSSO: flag('Let tailnet members in without the gateway token.', false),
});

export const webTerminal = object('A shell in the browser, beside the agent.', {
  enabled: flag('Run the terminal.', false),
  image: sidecarImage('docker.io/tsl0922/ttyd', 'latest'),
  resources,
  readOnly: flag('Show output and take no input.', false),
  credential: object(
    'A login for the terminal.',
    { secretRef: described('The Secret that holds the user name and password.', k8s.LocalObjectReference) },
    { required: ['secretRef'] },
  ),
});
