import { Construct } from 'constructs';
import type { InstanceConfig } from '../../imports/config';
import { reportKeptDefaults, withDefaults } from '../config/defaults';
import { resolveDefaults, type Members } from '../config/environment';
import { asInstanceConfig } from '../config/includes';
import { writtenId } from '../config/instance';
import { withFiles } from '../config/instance-files';
import { cleanExports } from '../config/load/exports';
import { mayRead, type ConfinedScope } from '../config/load/files';
import { matchingFiles, objectsInFile, objectsInPlace } from '../config/load/patterns';
import type { Report } from '../data/findings/finding';
import type { Located } from '../data/findings/place';
import { objectFile } from '../kube/layout';
import { freeName } from '../kube/names';
import { qualifiedName } from '../kube/object';
import type { LocatedObject } from '../kube/validate';
import { isInstanceObject } from '../operator/kinds';
import { Instance } from './instance';
import { fixed, Manifest } from './manifest';
import type { Operator } from './operator';
import { withOrigin } from './origin';
import { Props } from './props';

interface ContentsProps {
  readonly operator: Operator;
  readonly files: ConfinedScope;
  /** `instanceDefaults`, as written. */
  readonly defaults: Located<unknown>;
  /** The contents whose defaults these lie over. */
  readonly over?: Contents;
}

/** The instances and objects that an environment or a team's file lists, with the defaults that they share. */
export class Contents extends Construct {
  readonly _kind = 'Contents';
  /** The defaults. */
  readonly _checked: Props<Located<unknown> | undefined>;
  readonly files: ConfinedScope;
  private readonly operator: Operator;
  private readonly report: Report = (finding) => this._checked.misuses.push(finding);

  constructor(scope: Construct, id: string, { operator, files, defaults, over }: ContentsProps) {
    super(scope, id);
    [this.operator, this.files] = [operator, files];
    this._checked = new Props(this, defaults, {
      validate: (written, report, dropped) => {
        reportKeptDefaults(over?._checked.value, written, report);
        const own = resolveDefaults(
          withFiles(written, files, report),
          operator._checked.value.operator.release,
          report,
          dropped,
        );
        return own ? withDefaults(over?._checked.value, own) : over?._checked.value;
      },
      reads: [operator._checked, over?._checked],
    });
  }

  /** Returns the files that it included, as absolute paths. */
  addMembers({ instances, objects, include: { value: patterns, origin } }: Members): string[] {
    const { files, report } = this;
    for (const instance of instances) this.addInstance(instance);
    const paths = matchingFiles(patterns, files, origin, report).filter((path) =>
      mayRead(path, files, origin(), report),
    );
    const written = objects.flatMap((each) => objectsInPlace(each, report));
    this.addObjects([...written, ...paths.flatMap((path) => objectsInFile(path, origin, report))]);
    return paths;
  }

  addObjects(objects: readonly LocatedObject[]): void {
    for (const located of cleanExports(objects, this.report)) this.addObject(located);
  }

  private addObject(located: LocatedObject): void {
    const { object } = located;
    if (isInstanceObject(object)) {
      this.addInstance(asInstanceConfig(located, this.operator._checked.value.operator.release, this.report));
    } else {
      const blueprint = fixed({ ...located, role: 'included', file: objectFile(object) });
      new Manifest(this, this.idFor(`${qualifiedName(object.metadata)} ${object.kind}`), blueprint);
    }
  }

  private addInstance(config: Located<InstanceConfig>): void {
    new Instance(this, this.idFor(writtenId(config.value) ?? 'Instance'), withOrigin(config));
  }

  /** Two of one name are a finding, not a clash of construct ids. */
  private idFor(name: string): string {
    return freeName(name, (id) => this.node.tryFindChild(id) !== undefined);
  }
}
