import type { IConstruct } from 'constructs';
import { callSite } from '../config/load/call-site';
import { originIn, placeOfFile, type Located, type Origin, type Path, type Source } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import { extended } from '../data/values';
import { environmentOf } from './tree';

/** Props that were read from a file keep the way back to its lines under this key, which no check or output sees. */
const ORIGIN = Symbol.for('cdk8s-openclaw.origin');

export function withOrigin<T extends object>({ value, origin }: Located<T>): T {
  return extended(value, { [ORIGIN]: origin });
}

/** Constructs that one line makes in a loop share a source, so that a mistake on that line is one finding. */
const sourcesOf = oncePer<IConstruct, Map<string, Source | undefined>>(() => new Map());

/**
 * Where a construct's props were written: in the file that they were read from, or else in the user's call of `callee`.
 * Findings show `path` before each path in the props, below the environment if there is one.
 */
export function originOf(
  construct: IConstruct,
  props: object,
  callee: CallableFunction | NewableFunction,
  path: Path,
): Origin {
  if (ORIGIN in props) return props[ORIGIN] as Origin;
  const environment = environmentOf(construct);
  const prefix = environment ? ['environments', environment.node.id, ...path] : path;
  return callSite(callee, prefix, sourcesOf(construct.node.root));
}

/** cdk8s does not record where an object was made, so a finding has the config's name and the construct's path. */
export function foreignOrigin({ node }: IConstruct, config: Origin): Origin {
  const file = config().source?.file;
  return file === undefined ? originIn(undefined) : (...path) => ({ ...placeOfFile(file), path: [node.path, ...path] });
}
