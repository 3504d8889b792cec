import type { Place } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import type { ResolvedEnvironment, ResolvedTeam } from './model';

const teamsByFile = oncePer(
  ({ teams = [] }: ResolvedEnvironment) =>
    new Map(teams.flatMap((team) => [...team.files].map((file) => [file, team]))),
);

/** The team in whose file something was written. */
export function teamAt(environment: ResolvedEnvironment, { source }: Place): ResolvedTeam | undefined {
  return source && teamsByFile(environment).get(source.file);
}

/** Whether `NAMESPACE/NAME` is in a team's namespaces. */
export function isTeams({ namespaces }: ResolvedTeam, subject: string | undefined): boolean {
  return namespaces.some((namespace) => subject?.startsWith(`${namespace}/`));
}
