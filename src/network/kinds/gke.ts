import type { LabelSelector } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import { within } from '../../data/findings/place';
import { unlessEmpty } from '../../data/values';
import { choice, portNumber } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';
import type { PolicyRule } from '../policy';
import { checkedHost, fieldsOf, listOf, TEXT, type Reader } from './reader';

interface FqdnSpec {
  readonly podSelector: LabelSelector;
  readonly egress: readonly {
    readonly matches: readonly { readonly name?: string; readonly pattern?: string }[];
    readonly ports?: readonly { readonly protocol?: string; readonly port?: number }[];
  }[];
}

const match: Schema = { ...fieldsOf({ name: TEXT, pattern: TEXT }), minProperties: 1, maxProperties: 1 };
const port = fieldsOf({ protocol: choice('', ['TCP', 'UDP', 'ALL']), port: portNumber('') });
const egress = listOf(fieldsOf({ matches: listOf(match, 1), ports: listOf(port) }, 'matches'), 1);

/** GKE's FQDNNetworkPolicy. It isolates egress, and unites with NetworkPolicy. */
export const FQDN_NETWORK_POLICY: Reader<{ readonly spec: FqdnSpec }> = {
  fields: { spec: fieldsOf({ podSelector: k8s.LabelSelector, egress }, 'podSelector', 'egress') },
  required: ['spec'],
  read({ spec }, context) {
    const rules = spec.egress.map(({ matches, ports }, index): PolicyRule => {
      const path = ['spec', 'egress', index];
      return {
        peers: matches.map(({ name, pattern = '' }, at) =>
          checkedHost(name ?? pattern, [...path, 'matches', at], context),
        ),
        ports:
          unlessEmpty(ports)?.flatMap(({ protocol = 'ALL', ...number }) =>
            (protocol === 'ALL' ? ['TCP', 'UDP'] : [protocol]).map((each) => ({ protocol: each, ...number })),
          ) ?? 'all',
        origin: within(context.origin, ...path),
      };
    });
    return [{ podSelector: spec.podSelector, egress: rules }];
  },
};
