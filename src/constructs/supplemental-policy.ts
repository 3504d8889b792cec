import { Construct } from 'constructs';
import type { SupplementalPolicyConfig } from '../../imports/config';
import { listsHosts } from '../build/policies/hosts/host-lists';
import { supplementalPolicy } from '../config/schema/instance';
import { about } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { validate } from '../kube/schema/validate';
import { supplementalBlueprints } from './instance-objects';
import { setManifests, type Blueprint } from './manifest';
import { originOf } from './origin';
import { plainProps, Props } from './props';
import { environmentOf, isA } from './tree';

/** What a supplemental policy needs of its instance. */
export interface PolicyTarget {
  readonly name: string;
}

export interface SupplementalPolicyProps extends SupplementalPolicyConfig {
  /** The `Instance` whose pods it selects. */
  readonly instance: PolicyTarget;
}

/** More access for an instance, in a NetworkPolicy of its own named `INSTANCE.NAME`. */
export class SupplementalPolicy extends Construct {
  /** @internal */
  readonly _checked: Props<SupplementalPolicyConfig | undefined>;

  constructor(scope: Construct, id: string, props: SupplementalPolicyProps) {
    super(scope, id);
    props = plainProps(props);
    const { instance: target, ...config } = props;
    const instance = isA(target, 'Instance') && environmentOf(target) === environmentOf(this) ? target : undefined;
    const path = ['supplementalPolicies', id];
    const origin = originOf(this, props, new.target, path);
    const build = (value: SupplementalPolicyConfig | undefined): void => {
      const config = value && value.enabled !== false ? { value, path, origin } : undefined;
      const blueprints = (): Map<string, Blueprint> =>
        new Map(config && instance?._resolved && supplementalBlueprints(instance._resolved, config, 'Resource'));
      instance?._addHosts(this, config && listsHosts(config.value) ? config : undefined);
      // Made anew at synthesis, since a patch of the instance can move the port of a role.
      const deferred = [...blueprints()].map(([key, blueprint]): [string, Blueprint] => [
        key,
        { ...blueprint, build: (context) => blueprints().get(key)?.build(context) },
      ]);
      setManifests(this, new Map(deferred));
    };
    this._checked = new Props(
      this,
      { value: config, origin },
      {
        validate: ({ value }, outer) => {
          const report = about(instance?._subject, outer);
          const policy = validate(value, supplementalPolicy, { origin, report, label: path }) as
            SupplementalPolicyConfig | undefined;
          const isOn = ({ name, enabled }: SupplementalPolicyConfig): boolean =>
            name === policy?.name && enabled !== false;
          if (policy?.enabled === false && instance?._resolved?.supplementalPolicies?.some(isOn)) {
            const message = `This does not switch off the policy ${policy.name} of the instance's props or defaults. Write that in its supplementalPolicies.`;
            report({ ...inputFinding('invalid-value', message, origin('enabled')), severity: 'warning' });
          }
          return policy;
        },
        build,
        reads: [instance?._checked],
      },
    );
    if (!instance) {
      const message = `The instance of ${this.node.path} is not an Instance construct of the same environment. Pass the one that it is for.`;
      this._checked.misuses.push(inputFinding('invalid-value', message, origin('instance')));
    }
  }
}
