import { channel, subscribe } from 'node:diagnostics_channel';

// A channel, so that the code which does the work carries no callback for the terminal's sake.
const steps = channel('cdk8s-openclaw:progress');

/** Says that a step is starting, to whoever listens. `isLong` means that it alone is worth showing. */
export function announce(name: string, isLong = false): void {
  if (steps.hasSubscribers) steps.publish({ name, isLong });
}

export function onStep(listener: (step: { name: string; isLong: boolean }) => void): void {
  subscribe(steps.name, listener as (step: unknown) => void);
}
