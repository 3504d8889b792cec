import { formatted, object } from '../../kube/schema/build';

export const instanceFiles = object(
  'Parts of the spec that are kept as files. Paths start from the file that names them.',
  {
    workspace: formatted(
      "A folder whose files become `spec.workspace.initialFiles`. They must be text, and 1 MiB at most in all. An instance's own files win over those of `instanceDefaults`.",
      'notBlank',
    ),
    config: formatted('A JSON or JSON5 file that becomes `spec.config.raw`.', 'notBlank'),
  },
  { typeName: 'InstanceFiles' },
);
