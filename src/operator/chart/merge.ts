import type { MergedChartValues } from '../../../imports/openclaw';
import { isData, setKey, valueAt } from '../../data/values';
import type { Schema } from '../../kube/schema/schema';
import { chartValues } from './values';

function defaultsOf({ default: byDefault, properties, typeName }: Schema, isRoot = false): unknown {
  if (byDefault !== undefined || !properties || (typeName !== undefined && !isRoot)) return byDefault;
  const entries = Object.entries(properties).map(([key, child]) => [key, defaultsOf(child)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export const DEFAULT_VALUES = defaultsOf(chartValues, true) as MergedChartValues;

/** As Helm does it: maps merge, lists replace, and null removes a default. */
export function mergeValues(defaults: unknown, overrides: unknown): unknown {
  if (overrides === undefined) return defaults;
  if (!isData(defaults) || !isData(overrides)) return overrides;
  const merged: Record<string, unknown> = {};
  for (const key of new Set([...Object.keys(defaults), ...Object.keys(overrides)])) {
    const [byDefault, override] = [valueAt(defaults, [key]), valueAt(overrides, [key])];
    if (override !== null || byDefault === undefined) setKey(merged, key, mergeValues(byDefault, override));
  }
  return merged;
}
