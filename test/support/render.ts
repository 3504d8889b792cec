import { parseAllDocuments } from 'yaml';
import { remembering } from '../../src/data/memoize';
import { networkOf } from './network';
import { render, type Finding, type RenderResult } from '../../src/index';
import { tempFolder } from './command';

/** The least that raises no warning. */
export const QUIET_SPEC = { envFrom: [{ secretRef: { name: 'api-keys' } }] };

/** The instance agents/support. */
export const support = (spec: object = {}, more: object = {}) => ({
  name: 'support',
  namespace: 'agents',
  spec: { ...QUIET_SPEC, ...spec },
  ...more,
});

// Most renders hold the same operator, and parsing its files takes longer than rendering them.
const parse = remembering((text: string) => parseAllDocuments(text, { version: '1.1' }).map((each) => each.toJS()));

/** Read with another parser than the product's own. Each caller gets a copy, which it may change. */
export const objectsIn = (text: string): any[] => structuredClone(parse(text));

/** Renders one environment named prod, in memory. `files` are written beside it, for `include`. */
export function renderEnv(environment: object, files?: Record<string, unknown>) {
  return inspecting(render({ environments: { prod: environment } } as any, files && { directory: tempFolder(files) }));
}

/** A render, with ways to look into it. */
export function inspecting(result: RenderResult) {
  let parsed: any[] | undefined;
  const objects = () => {
    const errors = result.findings.filter(({ severity }) => severity === 'error');
    if (errors.length > 0) throw new Error(`The render failed:\n${errors.map(({ message }) => message).join('\n')}`);
    // The CRDs are large, and most tests never look at them.
    const texts = Object.entries(result.files).filter(([path]) => !path.includes('customresourcedefinition.openclaw'));
    return (parsed ??= texts.flatMap(([, text]) => objectsIn(text)));
  };
  return {
    ...result,
    /** Every object but the operator's CRDs. */
    get objects() {
      return objects();
    },
    get crds() {
      const texts = Object.entries(result.files).filter(([path]) => path.includes('customresourcedefinition.'));
      return texts.flatMap(([, text]) => objectsIn(text));
    },
    get network() {
      return networkOf(objects());
    },
    find: (kind: string, name?: string) =>
      objects().find((o) => o.kind === kind && (name === undefined || o.metadata.name === name)),
    of: (rule: string): Finding[] => result.findings.filter((finding) => finding.rule === rule),
  };
}
