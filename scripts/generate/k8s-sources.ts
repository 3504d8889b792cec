import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

/** A primitive, the name of another type, or a collection of either. */
export type FieldType = string | { readonly kind: 'array' | 'map'; readonly of: FieldType };

export interface Field {
  readonly name: string;
  readonly type: FieldType;
  readonly optional: boolean;
}

interface JsiiReference {
  readonly primitive?: string;
  readonly fqn?: string;
  readonly collection?: { readonly kind: 'array' | 'map'; readonly elementtype: JsiiReference };
}

interface JsiiDocumented {
  readonly docs?: { readonly custom?: { readonly schema?: string } };
}

interface JsiiType extends JsiiDocumented {
  readonly properties?: readonly (JsiiDocumented & { readonly type: JsiiReference; readonly optional?: boolean })[];
}

const readPackageFile = (path: string): string => readFileSync(join(__dirname, '../../node_modules', path), 'utf8');

/** jsii renames types and fields. Its `@schema` tag keeps the name that Kubernetes uses. */
const kubernetesName = (item: JsiiDocumented | undefined): string =>
  item?.docs?.custom?.schema?.split(/[.#]/).at(-1) ?? '';

function fromAssembly(): [string, Field[]][] {
  const { types } = JSON.parse(readPackageFile('cdk8s-plus-31/.jsii')) as { types: Record<string, JsiiType> };
  const toType = ({ primitive, fqn = '', collection }: JsiiReference): FieldType =>
    collection
      ? { kind: collection.kind, of: toType(collection.elementtype) }
      : (primitive ?? kubernetesName(types[fqn]));
  return Object.values(types)
    .filter((type) =>
      /^io\.k8s\.(api\.(core|networking)|apimachinery\.pkg\.apis\.meta)\.v1\./.test(type.docs?.custom?.schema ?? ''),
    )
    .map((type) => [
      kubernetesName(type),
      (type.properties ?? []).map((p) => ({ name: kubernetesName(p), type: toType(p.type), optional: !!p.optional })),
    ]);
}

/** cdk8s leaves out the types of `status`, so this one comes from a package of declarations. */
function conditionFields(): Field[] {
  const file = ts.createSourceFile('v1.d.ts', readPackageFile('kubernetes-types/meta/v1.d.ts'), ts.ScriptTarget.Latest);
  const declaration = file.statements.filter(ts.isInterfaceDeclaration).find(({ name }) => name.text === 'Condition');
  return (declaration?.members.filter(ts.isPropertySignature) ?? []).map((member) => ({
    name: member.name.getText(file),
    type: member.type?.getText(file) ?? '',
    optional: member.questionToken !== undefined,
  }));
}

/** The fields of each Kubernetes 1.31 type, the version that the operator's CRDs embed. */
export function readKubernetesTypes(): ReadonlyMap<string, readonly Field[]> {
  return new Map([...fromAssembly(), ['Condition', conditionFields()]]);
}
