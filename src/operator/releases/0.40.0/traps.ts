import { series } from '../../../data/findings/wording';
import { valueAt } from '../../../data/values';
import { BROWSER_PROFILES } from '../0.38.3/agent-config';
import type { ReleaseRule } from '../changes';

export const browserNeedsColor: ReleaseRule = {
  id: 'browser-needs-color',
  severity: 'error',
  description:
    'With Chromium, the operator adds two browser profiles to the config. From 0.40 it gives them no `color`, which agents before 2026.8.1 require, so the agent exits as it starts. It is a warning where a color may come from outside the render.',
  agents: { before: '2026.8.1' },
  check({ spec, origin, version, agentConfig }, report) {
    if (!spec.chromium?.enabled) return;
    const missing = BROWSER_PROFILES.map((profile) => ['browser', 'profiles', profile, 'color'])
      .filter((path) => valueAt(agentConfig, path) === undefined)
      .map((path) => path.join('.'));
    if (missing.length === 0) return;
    const mayBeElsewhere = !agentConfig || spec.config?.mergeMode === 'merge';
    report(
      origin('chromium', 'enabled'),
      `Operator ${version} adds browser profiles with no color, and an agent before 2026.8.1 does not start without one. Move spec.image.tag to 2026.8.1 or later, or set ${series(missing, 'and')} in the agent's config, such as to "#4285F4".`,
      mayBeElsewhere ? 'warning' : 'error',
    );
  },
};
