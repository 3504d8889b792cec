// The public API. Whatever is exported here is kept in every later release.

export type {
  ArgoCdConfig,
  ClusterConfig,
  Config,
  ConnectionEnd,
  EgressRule,
  EnvironmentConfig,
  Expectation,
  Guardrail,
  IngressRule,
  InstanceConfig,
  InstanceDefaults,
  OperatorConfig,
  Peer,
  Port,
  SupplementalPolicyConfig,
  TeamConfig,
  Waiver,
} from '../imports/config';
export type { ClusterDefaultsSpec, InstanceSpec } from '../imports/openclaw';
export { defineConfig } from './config/define-config';
export { ArgoCd, type ArgoCdProps } from './constructs/argocd';
export { findingsOf } from './constructs/recorder';
export type { ConnectionOptions, Connections } from './constructs/connections';
export { Environment, type EnvironmentProps } from './constructs/environment';
export { Instance, type InstanceProps } from './constructs/instance';
export { ClusterDefaults, Operator, type OperatorProps } from './constructs/operator';
export { SupplementalPolicy, type SupplementalPolicyProps } from './constructs/supplemental-policy';
export { doctor, type DoctorOptions } from './commands/doctor/doctor';
export type { Effect, EffectKind } from './plan/effect';
export { CommandError } from './data/findings/command-error';
export type { Finding, Severity } from './data/findings/finding';
export { diff, type DiffOptions, type DiffResult } from './commands/diff';
export { access, explain, reach, type AccessOptions, type QueryOptions } from './commands/queries';
export type { Answer } from './query/answer';
export type { Explanation } from './query/explanation';
export type { AccessListing } from './query/listing';
export { render, type RenderOptions, type RenderResult } from './commands/render';
export {
  check,
  synth,
  type CheckOptions,
  type CheckResult,
  type SynthOptions,
  type SynthResult,
} from './commands/synth';
