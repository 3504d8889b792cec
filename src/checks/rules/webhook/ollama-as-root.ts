import { instanceRule } from '../../rule';

export const ollamaAsRoot = instanceRule({
  id: 'ollama-as-root',
  severity: 'warning',
  description: 'The Ollama sidecar always runs as root, which the `restricted` Pod Security level refuses.',
  check({ spec }, flag) {
    if (!spec.ollama?.enabled) return;
    flag(
      ['spec', 'ollama', 'enabled'],
      "spec.ollama runs as root in the agent's pod, as its image demands. Run the model server in a pod of its own, or waive this.",
    );
  },
});
