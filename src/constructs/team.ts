import { Construct } from 'constructs';
import type { Expectation, TeamConfig, Waiver } from '../../imports/config';
import { resolveTeamFile } from '../config/environment';
import { displayPath } from '../config/load/files';
import { readTeamFiles } from '../config/load/team-files';
import type { ResolvedTeam } from '../config/model';
import type { Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { placeOfFile, type Located } from '../data/findings/place';
import { Contents } from './contents';
import type { Operator } from './operator';
import { isA } from './tree';

interface TeamProps {
  readonly config: Located<TeamConfig>;
  readonly operator: Operator;
  /** The environment's own. */
  readonly over: Contents;
  readonly report: Report;
}

/** What a team's files hold. Only reading is confined here: the rule `outside-team` judges what they render. */
export class Team extends Construct {
  readonly resolved: ResolvedTeam;
  readonly expectations: readonly Located<Expectation>[];
  readonly waivers: readonly Located<Waiver>[];

  constructor(scope: Construct, name: string, { config, operator, over, report }: TeamProps) {
    super(scope, name);
    const { namespaces } = config.value;
    const { files: written, manifests } = readTeamFiles(name, config, over.files, report);
    const files = written.map((file) => ({ ...file, ...resolveTeamFile(file, report) }));
    const [only, ...others] = namespaces;
    const namespace = {
      value: others.length === 0 ? { namespace: only } : {},
      origin: () => config.origin('namespaces'),
    };
    let shared = new Contents(this, 'Namespace', { operator, files: over.files, defaults: namespace, over });

    const contentsOf = ({ file, scope, defaults }: (typeof files)[number]): Contents =>
      new Contents(this, file, { operator, files: scope, defaults, over: shared });
    // The defaults of a file that lists no instance are those of the whole team.
    const hasInstances = ({ members }: (typeof files)[number]): boolean => members.instances.length > 0;
    const layers = new Map(
      files.filter((file) => !hasInstances(file)).map((file) => [file, (shared = contentsOf(file))]),
    );
    const included = files.flatMap((file) =>
      (layers.get(file) ?? contentsOf(file)).addMembers(file.members).map(displayPath),
    );

    for (const file of manifests.filter((each) => !included.includes(each))) {
      const message = `This is a manifest, and no file of the team ${name} includes it. Name it under include in one of them.`;
      report(inputFinding('invalid-value', message, placeOfFile(file)));
    }
    const idle = this.node.findAll().some((each) => isA(each, 'Instance'))
      ? []
      : files.filter(({ defaults }) => defaults.value);
    for (const { defaults } of idle) {
      const message = `instanceDefaults has no effect, since the team ${name} has no instance. Add one, or remove it.`;
      report({ rule: 'unused-instance-defaults', severity: 'warning', message, place: defaults.origin() });
    }
    this.resolved = {
      name,
      namespaces,
      files: new Set([...files.map(({ file }) => file), ...included]),
      origin: config.origin,
    };
    this.expectations = files.flatMap(({ expectations }) => expectations);
    this.waivers = files.flatMap(({ waivers }) => waivers);
  }
}
