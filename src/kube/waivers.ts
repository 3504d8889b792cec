import { isData } from '../data/values';
import { unicodeEscape } from './yaml-scalar';

// Waivers and guardrails as comments below a rendered file's header, where diff finds them and no cluster gets them.

/** A waiver of a rule, or an exception to a guardrail. */
export interface WaiverRecord {
  readonly rule?: string | undefined;
  readonly guardrail?: string | undefined;
  /** The instance or object that it is for. Left out if it holds for all. */
  readonly for?: string | undefined;
  readonly path?: string | undefined;
  readonly reason: string;
}

/** What a guardrail demands. Its exceptions are waivers. */
export interface GuardrailRecord {
  readonly name: string;
  readonly deny?: unknown;
  readonly require?: unknown;
  readonly rules?: unknown;
}

const WAIVED = '# Waived: ';
const GUARDRAIL = '# Guardrail: ';

/** What YAML refuses or takes for a line end, and the start of the words that make Argo CD skip a file. */
const UNSAFE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]|\+(?=argocd:)/g;

function comment(start: string, record: object): string {
  return `${start}${JSON.stringify(record).replace(UNSAFE, unicodeEscape)}\n`;
}

export function waiverComment({ rule, guardrail, for: subject, path, reason }: WaiverRecord): string {
  return comment(WAIVED, { rule, guardrail, for: subject, path, reason });
}

export function guardrailComment({ name, deny, require, rules }: GuardrailRecord): string {
  return comment(GUARDRAIL, { name, deny, require, rules });
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

const isWaiver = (value: unknown): value is WaiverRecord =>
  isData(value) && 'reason' in value && Object.values(value).every((field) => typeof field === 'string');

const isGuardrail = (value: unknown): value is GuardrailRecord => isData(value) && typeof value.name === 'string';

/** The records in a rendered file. One that was edited past reading is drift, which `synth --check` reports. */
function recordsIn(text: string, start: string): unknown[] {
  return [...text.matchAll(new RegExp(`^${start}(.*)`, 'gm'))].map(([, json = '']) => parse(json));
}

export const waiversIn = (text: string): WaiverRecord[] => recordsIn(text, WAIVED).filter(isWaiver);

export const guardrailsIn = (text: string): GuardrailRecord[] => recordsIn(text, GUARDRAIL).filter(isGuardrail);
