import { channel, subscribe } from 'node:diagnostics_channel';
import { resolve } from 'node:path';

// A channel, so that the code which reads files carries no callback for the sake of `--watch`.
const inputs = channel('cdk8s-openclaw:inputs');

/** Says that the render depends on a file, or on which files a folder holds. Neither has to exist. */
export function dependOn(path: string): void {
  if (inputs.hasSubscribers) inputs.publish(resolve(path));
}

export function onInput(listener: (path: string) => void): void {
  subscribe(inputs.name, (path) => listener(String(path)));
}
