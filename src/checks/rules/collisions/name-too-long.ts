import { valueAt } from '../../../data/values';
import { NAME_LIMITS } from '../../../operator/derived-names';
import { instanceRule } from '../../rule';

export const nameTooLong = instanceRule({
  id: 'name-too-long',
  severity: 'error',
  waivable: false,
  description:
    "An instance's name is too long for what the operator derives from it: 45 characters with `autoUpdate`, 36 with `backup.schedule`.",
  check({ name, spec }, flag) {
    const limit = NAME_LIMITS.find(({ path, maxLength }) => name.length > maxLength && valueAt(spec, path));
    if (!limit) return;
    flag(
      ['name'],
      `The name has ${name.length} characters. With spec.${limit.path.join('.')}, the operator cannot create ${limit.makes} past ${limit.maxLength}. Shorten it.`,
    );
  },
});
