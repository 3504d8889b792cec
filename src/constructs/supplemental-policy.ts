import type { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { SupplementalPolicyConfig } from '../../imports/config';
import { NETWORK_POLICY } from '../build/access-objects';
import { addPolicy } from './access';
import type { Instance } from './instance';
import { plainProps, recordProps } from './props';
import { Recorder } from './recorder';
import { environmentOf, instanceRecordOf } from './records';

export interface SupplementalPolicyProps extends SupplementalPolicyConfig {
  /** The instance whose pods it selects. */
  readonly instance: Instance;
}

/** More access for an instance, in a NetworkPolicy of its own named `INSTANCE.NAME`. */
export class SupplementalPolicy extends Construct {
  /** The NetworkPolicy, to patch. */
  readonly apiObject: ApiObject;

  constructor(scope: Construct, id: string, props: SupplementalPolicyProps) {
    super(scope, id);
    const { instance: target, ...config } = plainProps(props);
    const record = instanceRecordOf(target);
    const instance = record && environmentOf(target) === environmentOf(this) ? record : undefined;
    const recorder = Recorder.of(instance?.construct ?? this);
    const path = ['supplementalPolicies', id];
    addPolicy(this, {
      instance,
      path,
      isConnection: false,
      props: recordProps(props, recorder.originOf(SupplementalPolicy, path, this), config),
    });
    // The name counts only where a lazy value or a mistake kept the policy from having its ApiObject already.
    this.apiObject = recorder.manifest(this, 'Resource', { ...NETWORK_POLICY, metadata: { name: id } });
  }
}
