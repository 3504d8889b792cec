import { formatPath, type Path } from '../../../data/findings/place';
import { series } from '../../../data/findings/wording';
import { MAX_PACKAGE_NAME_LENGTH, PACKAGE_NAME, PACKAGE_PREFIXES } from '../../../operator/admission';
import { workspacesOf } from '../../../operator/workspaces';
import { instanceRule, type Flag } from '../../rule';

function checkNames(parent: Path, key: 'skills' | 'plugins', names: readonly string[] | undefined, flag: Flag): void {
  const prefixes = PACKAGE_PREFIXES[key];
  names?.forEach((name, index) => {
    const bare = name.slice(prefixes.find((prefix) => name.startsWith(prefix))?.length);
    if (name.length <= MAX_PACKAGE_NAME_LENGTH && PACKAGE_NAME.test(bare)) return;
    const path = [...parent, key, index];
    flag(
      path,
      `${formatPath(path)} is not a name that the operator can install. Use 1 to ${MAX_PACKAGE_NAME_LENGTH} letters, digits and _ . / @ -, after an optional ${series(prefixes, 'or')}`,
    );
  });
}

export const packageName = instanceRule({
  id: 'package-name',
  severity: 'error',
  description: 'A skill or plugin is empty, over 128 characters, or has a character that a package name cannot have.',
  check({ spec }, flag) {
    checkNames(['spec'], 'skills', spec.skills, flag);
    checkNames(['spec'], 'plugins', spec.plugins, flag);
    for (const [path, { skills }] of workspacesOf(spec)) checkNames(path, 'skills', skills, flag);
  },
});
