import type { Rule } from '../../rule';
import { derivedName } from './derived-name';
import { duplicateObject } from './duplicate-object';
import { nameTooLong } from './name-too-long';
import { objectTooLarge } from './object-too-large';
import { operatorName } from './operator-name';
import { overwrittenConfigMap } from './overwritten-config-map';
import { policyNamedAsInstance } from './policy-named-as-instance';
import { reservedPolicyName } from './reserved-policy-name';
import { selectorOverridden } from './selector-overridden';

export const COLLISION_RULES: readonly Rule[] = [
  derivedName,
  duplicateObject,
  nameTooLong,
  objectTooLarge,
  operatorName,
  overwrittenConfigMap,
  policyNamedAsInstance,
  reservedPolicyName,
  selectorOverridden,
];
