import { CONFIG_CONSTRAINTS } from './config-constraints';
import { POLICY_CONSTRAINTS } from './policy-constraints';
import { TEXT_CONSTRAINTS } from './text-constraints';

const TABLE = { ...TEXT_CONSTRAINTS, ...POLICY_CONSTRAINTS, ...CONFIG_CONSTRAINTS };

export type ConstraintName = keyof typeof TABLE;

/**
 * Says what is wrong with a value and how to fix it, in words that follow the value's path; nothing if it is fine.
 * The value already has the type that its schema asks for.
 */
export function violation(name: ConstraintName, value: unknown): string | undefined {
  return (TABLE[name] as (value: unknown) => string | undefined)(value);
}
