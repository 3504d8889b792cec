import { PEERS_KEY } from '../../../network/kinds/network-policy';
import type { Rule } from '../../rule';
import { eachAuthoredRule } from './authored-rules';

export const emptyListAllowsAll: Rule = {
  id: 'empty-list-allows-all',
  severity: 'warning',
  description:
    'In an included policy or in `additionalEgress`, `from: []`, `to: []`, `ports: []` and a rule with nothing in it all mean "everything".',
  misses: ['from', 'to', 'ports'],
  check: eachAuthoredRule(({ kind, written, direction }, flag) => {
    if (kind === 'supplemental' || !written) return;
    const key = PEERS_KEY[direction];
    const everyone = direction === 'ingress' ? 'every source' : 'every destination';
    const fix = 'or remove the whole rule to allow nothing';
    if (written[key]?.length === 0)
      flag([key], `${key}: [] means ${everyone}, in the cluster and outside it. List the peers, ${fix}.`);
    if (written.ports?.length === 0)
      flag(['ports'], `ports: [] means every port and protocol. List the ports, ${fix}.`);
    if (!written[key] && !written.ports)
      flag([], `An empty ${direction} rule allows ${everyone} on every port. Give it "${key}" and "ports", ${fix}.`);
  }),
};
