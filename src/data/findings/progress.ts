import { channel, subscribe } from 'node:diagnostics_channel';

export interface Step {
  readonly name: string;
  /** It alone will take long enough to be worth showing. */
  readonly isLong: boolean;
}

// A channel, so that the code which does the work carries no callback for the terminal's sake.
const steps = channel('cdk8s-openclaw:progress');

/** Says that a step is starting, to whoever listens. */
export function announce(name: string, isLong = false): void {
  if (steps.hasSubscribers) steps.publish({ name, isLong });
}

export function onStep(listener: (step: Step) => void): void {
  subscribe(steps.name, (step) => listener(step as Step));
}
