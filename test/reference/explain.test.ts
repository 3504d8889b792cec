import { expect, it } from 'vitest';
import { run, tempFolder } from '../support/command';
import { allowedProbes } from '../support/probe';
import { sharedLines } from '../support/shared';

it.each(sharedLines('reference/policies/v0.38.3.jsonl'))(
  "explain lists what allows the same as the operator's real policy: $case",
  ({ instance, policy }) => {
    const { name, namespace } = instance.metadata;
    const instances = [{ name, namespace, policy: 'operator', spec: instance.spec }];
    const folder = tempFolder({
      'instance.yaml': instance,
      'openclaw.config.json': { environments: { prod: { instances } } },
    });
    const real = policy ? [policy] : [];
    for (const path of [[], ['instance.yaml']]) {
      const { policies } = run(folder, ['explain', `${namespace}/${name}`, ...path, '--json']).json;
      const probed = [...real, ...policies];
      const operators = policies.filter(({ metadata }: any) => metadata.name === name);
      const expected = allowedProbes(real, instance.metadata, probed);
      expect(allowedProbes(operators, instance.metadata, probed)).toEqual(expected);
      expect(allowedProbes(policies, instance.metadata, probed)).toEqual(expected);
    }
  },
);
