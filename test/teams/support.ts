import { QUIET_SPEC, renderEnv } from '../support/render';

export const PLATFORM = {
  operator: { install: false },
  argocd: { repoURL: 'https://git.example.com/infra.git' },
  instanceDefaults: {
    egress: { dns: 'cluster', https: 'public' },
    spec: { ...QUIET_SPEC, image: { tag: '2026.6.1' } },
  },
  instances: [{ name: 'inventory', namespace: 'ops', application: 'shared' }],
  teams: {
    support: { namespaces: ['support'], files: ['teams/support/*.yaml'] },
    research: { namespaces: ['research', 'lab'], files: ['teams/research/*.yaml'] },
  },
};

export const RESEARCH = { 'teams/research/a.yaml': { instances: [{ name: 'librarian', namespace: 'research' }] } };

/** Renders the platform's config with this as the support team's one file. */
export const renderTeam = (file: object, more: Record<string, unknown> = {}, platform: object = {}) =>
  renderEnv({ ...PLATFORM, ...platform }, { ...RESEARCH, 'teams/support/a.yaml': file, ...more });

export const errorsIn = ({ findings }) => findings.filter(({ severity }) => severity === 'error');

export const object = (kind: string, namespace?: string, apiVersion = 'v1', more: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'own', namespace },
  ...more,
});

export const helpdesk = (more: object = {}) => ({ instances: [{ name: 'helpdesk', ...more }] });

export const opening = (rules: object) => ({ supplementalPolicies: [{ name: 'more', ...rules }] });

/** A Deployment in the support team's namespace, whose pods are labelled `app: own`. */
export const deployment = (spec: object = {}, labels: object = { app: 'own' }) =>
  object('Deployment', 'support', 'apps/v1', {
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'busybox:1.36' }], ...spec } },
    },
  });

export const networkPolicy = (spec: object) =>
  object('NetworkPolicy', 'support', 'networking.k8s.io/v1', { spec: { podSelector: {}, ...spec } });

/** Closes the egress of `deployment`. */
export const CLOSED = networkPolicy({ podSelector: { matchLabels: { app: 'own' } }, policyTypes: ['Egress'] });

export const externalSecret = (spec: object) =>
  object('ExternalSecret', 'support', 'external-secrets.io/v1', {
    spec: { secretStoreRef: { kind: 'ClusterSecretStore', name: 'vault' }, ...spec },
  });

export const binding = (kind: string, name: string, subject: object) =>
  object('RoleBinding', 'support', 'rbac.authorization.k8s.io/v1', { roleRef: { kind, name }, subjects: [subject] });
