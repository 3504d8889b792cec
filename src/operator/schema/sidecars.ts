import * as k8s from '../../../imports/k8s-schemas';
import { choice, flag, formatted, int32, list, object, text, textList } from '../../kube/schema/build';
import { AMOUNT, DATA_KEY } from '../../kube/schema/pod/build';
import { envVar } from '../../kube/schema/pod/container';
import { makesBrowserClaim } from '../derived-names';
import { claimSize, resources, secretReference, sidecarImage } from './containers';
import { inPod } from './copied';

const existingClaim = formatted('An existing PersistentVolumeClaim to use.', 'objectName');

export const chromium = object('A headless browser beside the agent.', {
  enabled: flag('Run the browser.', false),
  image: sidecarImage('docker.io/chromedp/headless-shell', 'stable'),
  resources,
  extraArgs: textList('Further command-line arguments.'),
  extraEnv: list('Further environment variables.', k8s.EnvVar, inPod({ items: envVar })),
  persistence: object("A volume for the browser's profile.", {
    enabled: flag('Keep the profile across restarts.', false),
    size: claimSize('1Gi', makesBrowserClaim),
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
    sizeLimit: formatted('Size of the temporary volume.', 'quantity', {
      default: '20Gi',
      ...inPod(AMOUNT, (spec) => !spec.ollama?.storage?.existingClaim),
    }),
    existingClaim,
  }),
});

export const tailscale = object('Access to the agent over a tailnet.', {
  enabled: flag('Run Tailscale.', false),
  mode: choice('Serve the tailnet alone, or the internet too.', ['serve', 'funnel'], 'serve'),
  image: sidecarImage('ghcr.io/tailscale/tailscale', 'latest'),
  resources,
  hostname: text("The device's name. The instance's, if left out."),
  authKeySecretRef: secretReference('The Secret that holds the auth key.'),
  authKeySecretKey: text('The key in that Secret.', {
    default: 'authkey',
    ...inPod(DATA_KEY, (spec) => spec.tailscale?.authKeySecretRef),
  }),
  authSSO: flag('Let tailnet members in without the gateway token.', false),
});

export const webTerminal = object('A shell in the browser, beside the agent.', {
  enabled: flag('Run the terminal.', false),
  image: sidecarImage('docker.io/tsl0922/ttyd', 'latest'),
  resources,
  readOnly: flag('Show output and take no input.', false),
  credential: object(
    'A login for the terminal.',
    { secretRef: secretReference('The Secret that holds the user name and password.') },
    { required: ['secretRef'] },
  ),
});
