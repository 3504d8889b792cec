import type { Rule } from '../../rule';
import { plainTextSecret } from './plain-text-secret';
import { secretData } from './secret-data';

export const SECRET_RULES: readonly Rule[] = [plainTextSecret, secretData];
