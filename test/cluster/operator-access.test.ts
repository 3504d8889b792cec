import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { objectsIn } from '../support/render';
import { namespaceObject, useCluster } from './support/cluster';
import { chartCase, renderedFiles } from './support/inputs';

const cluster = useCluster();

const OWN_NAMESPACE = 'openclaw-operator-system';

interface Request {
  verb: string;
  group: string;
  resource: string;
  namespace?: string;
}

const requests = (verbs: string[], group: string, resource: string): Request[] =>
  verbs.map((verb) => ({ verb, group, resource }));

/** What a role of the operator's own chart grants. */
function grantedByChart(name: string, role: string): Request[] {
  const { rules } = chartCase(name).helmObjects.find(({ metadata }) => metadata.name === `openclaw-operator-${role}`);
  return rules.flatMap(({ verbs, apiGroups, resources }: any) =>
    apiGroups.flatMap((group: string) => resources.flatMap((resource: string) => requests(verbs, group, resource))),
  );
}

// The chart's roles, and what the operator's code calls beyond them.
const WHERE_IT_WATCHES = [
  ...grantedByChart('watch-namespaces', 'manager-role'),
  ...requests(['get', 'create', 'update'], 'traefik.io', 'middlewares'),
];
const TO_FILL_ITS_CACHE = WHERE_IT_WATCHES.filter(({ verb }) => verb === 'list' || verb === 'watch');
const TO_LEAD = grantedByChart('default', 'leader-election-role');
const CLUSTER_SCOPED = [
  ...grantedByChart('watch-namespaces', 'manager-role-cluster'),
  ...requests(['create'], 'authentication.k8s.io', 'tokenreviews'),
  ...requests(['create'], 'authorization.k8s.io', 'subjectaccessreviews'),
];

const within = (namespace: string, all: Request[]) => all.map((request) => ({ ...request, namespace }));

async function isAllowed({ resource: path, ...request }: Request) {
  const [resource, subresource] = path.split('/');
  const review = await cluster.api.must('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
    spec: {
      user: `system:serviceaccount:${OWN_NAMESPACE}:openclaw-operator`,
      groups: ['system:serviceaccounts', `system:serviceaccounts:${OWN_NAMESPACE}`, 'system:authenticated'],
      resourceAttributes: { ...request, resource, subresource },
    },
  });
  return review.status.allowed;
}

async function answered(allowed: boolean, all: Request[]) {
  expect(all.length).toBeGreaterThan(0);
  const answers = await Promise.all(all.map(isAllowed));
  return all.filter((_, index) => answers[index] === allowed);
}

/** The server's authorizer sees a new or a removed role a moment after it is stored. */
const expectAllowed = (all: Request[]) => expect.poll(() => answered(false, all), { timeout: 30_000 }).toEqual([]);
const expectDenied = (all: Request[]) => expect.poll(() => answered(true, all), { timeout: 30_000 }).toEqual([]);

const objectsOf = (name: string) => Object.values(renderedFiles(chartCase(name).environment)).flatMap(objectsIn);

function useOperator(name: string) {
  const objects = objectsOf(name);
  beforeAll(() => cluster.api.put(objects));
  afterAll(() => cluster.api.remove(objects.filter(({ kind }) => kind !== 'Namespace')));
}

describe('an operator for the whole cluster', () => {
  useOperator('default');

  it('may do all that its code needs', () =>
    expectAllowed([
      ...grantedByChart('default', 'manager-role'),
      ...WHERE_IT_WATCHES,
      ...CLUSTER_SCOPED,
      ...within(OWN_NAMESPACE, TO_LEAD),
    ]));

  it('may not delete a Secret, run a command in a pod, or grant itself more', () =>
    expectDenied([
      ...requests(['delete'], '', 'secrets'),
      ...requests(['create'], '', 'pods/exec'),
      ...requests(['escalate', 'bind'], 'rbac.authorization.k8s.io', 'roles'),
      ...requests(['create'], 'rbac.authorization.k8s.io', 'clusterrolebindings'),
    ]));
});

describe('an operator under watchNamespaces', () => {
  useOperator('watch-namespaces');

  it('may do all that its code needs', () =>
    expectAllowed([
      ...within('team-a', WHERE_IT_WATCHES),
      ...within('team-b', WHERE_IT_WATCHES),
      ...within(OWN_NAMESPACE, [...TO_FILL_ITS_CACHE, ...TO_LEAD]),
      ...CLUSTER_SCOPED,
    ]));

  it('may do nothing in a namespace that it does not watch, nor across all of them', () =>
    expectDenied([...within('default', [...WHERE_IT_WATCHES, ...TO_LEAD]), ...WHERE_IT_WATCHES]));

  it('may write in its own namespace only to lead', () => {
    const isToLead = ({ resource }: Request) => TO_LEAD.some((request) => request.resource === resource);
    const writes = WHERE_IT_WATCHES.filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
    return expectDenied(
      within(
        OWN_NAMESPACE,
        writes.filter((request) => !isToLead(request)),
      ),
    );
  });
});

describe('under Pod Security restricted', () => {
  const namespace = 'restricted';

  beforeAll(() =>
    cluster.api.put([
      namespaceObject(namespace, { 'pod-security.kubernetes.io/enforce': 'restricted' }),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'openclaw-operator', namespace } },
    ]),
  );

  function createPod(name: string) {
    const { metadata, spec } = objectsOf(name).find(({ kind }) => kind === 'Deployment').spec.template;
    const pod = { metadata: { ...metadata, name }, spec };
    return cluster.api.request('POST', `/api/v1/namespaces/${namespace}/pods`, pod);
  }

  it("the operator's pod is admitted with no warning", async () => {
    expect(await createPod('default')).toMatchObject({ status: 201, warning: undefined });
  });

  it('a pod whose values take away its seccomp profile is refused', async () => {
    expect((await createPod('null-removes-default')).body.message).toMatch(/violates PodSecurity.*seccompProfile/);
  });
});
