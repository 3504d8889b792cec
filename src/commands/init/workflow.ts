import { inlineText } from '../../kube/yaml';

export const WORKFLOW_FILE = '.github/workflows/openclaw.yml';

/** The GitHub workflow, for a project at `prefix` in its repository. */
export function workflow(prefix = ''): string {
  const defaults = prefix && `    defaults:\n      run:\n        working-directory: ${inlineText(prefix)}\n`;
  return `name: OpenClaw manifests

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

jobs:
  render:
    runs-on: ubuntu-latest
${defaults}    steps:
      - uses: actions/checkout@v4
        with:
          # A pull request is checked out as a merge, whose first parent is its base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - name: Check that dist is what the config gives, with no warning
        run: npx --no -- cdk8s-openclaw synth --check --strict
      - name: Check the types
        run: npx --no -- tsc --noEmit
      - run: npm test
      - name: Put the change in access in the summary
        if: \${{ !cancelled() && github.event_name == 'pull_request' }}
        # A change in access is for a reviewer to judge. Manifests that cannot be compared fail the job.
        run: npx --no -- cdk8s-openclaw diff HEAD^1 dist --format markdown --exit-zero >> "$GITHUB_STEP_SUMMARY"
`;
}
