import type * as Yaml from 'yaml';
import { entriesOf } from '../../config/commented';
import { load } from '../../config/load/on-demand';
import { isData, isList, type Data } from '../../data/values';
import { blockText, inlineText, numberText } from '../../kube/yaml';

const SCHEMA_LINE = '# yaml-language-server: $schema=./node_modules/cdk8s-openclaw/imports/config.schema.json';

/** Scalars as the render writes them, since the library's own quoting does not satisfy kubectl's YAML 1.1. */
const SAFE_SCALARS: Yaml.ScalarTag = {
  tag: 'tag:yaml.org,2002:str',
  default: true,
  identify: (value) => typeof value === 'string' || typeof value === 'number',
  resolve: (text) => text,
  stringify: ({ value }, { implicitKey, indent }) => {
    if (typeof value === 'number') return numberText(value);
    const text = String(value);
    return (text.includes('\n') && !implicitKey ? blockText(text, `\n${indent}`) : undefined) ?? inlineText(text);
  },
};

export function yamlConfig(config: Data): string {
  const { Document, Pair, Scalar, YAMLMap, YAMLSeq } = load('yaml') as typeof Yaml;
  const nodeOf = (value: unknown): Yaml.Node => {
    if (isList(value)) return Object.assign(new YAMLSeq(), { items: value.map(nodeOf) });
    if (!isData(value)) return new Scalar(value);
    const items = entriesOf(value).map(({ key, value: item, commentLines }) => {
      const commentBefore = commentLines.map((line) => ` ${line}`).join('\n');
      return new Pair(Object.assign(new Scalar(key), { commentBefore }), nodeOf(item));
    });
    return Object.assign(new YAMLMap(), { items });
  };
  const document = new Document(nodeOf(config), {
    schema: 'failsafe',
    customTags: (tags) => [
      SAFE_SCALARS,
      ...tags.filter((tag) => typeof tag === 'string' || tag.tag !== SAFE_SCALARS.tag),
      'null',
      'bool',
    ],
  });
  return `${SCHEMA_LINE}\n${document.toString()}`;
}
