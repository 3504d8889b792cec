import { describe, expect, it } from 'vitest';
import { privilegesOf, readPodSpec } from '../../src/kube/pod';

const pod = { securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } } };
const locked = { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } };
const withSettings = (more: object) => privilegesOf({ securityContext: { ...locked, ...more } }, pod);

describe("a container's privileges", () => {
  it('are none when it and its pod are locked down', () => {
    expect(withSettings({})).toEqual([]);
  });

  it("follow its own setting before its pod's", () => {
    expect(withSettings({ runAsNonRoot: false }).map(({ text }) => text)).toContain('may run as root');
  });

  it.each([
    ['NET_BIND_SERVICE', undefined],
    ['CHOWN', 'restricted'],
    ['NO_SUCH_CAPABILITY', 'baseline'],
  ])('count the capability %s as forbidden by %s', (name, level) => {
    const found = withSettings({ capabilities: { drop: ['ALL'], add: [name] } });
    expect(found.map(({ forbiddenBy }) => forbiddenBy)).toEqual([level]);
  });

  it("include the node's folders that it mounts", () => {
    const container = { securityContext: locked, volumeMounts: [{ name: 'a', readOnly: true }] };
    const volumes = ['a', 'b'].map((name) => ({ name, hostPath: { path: `/${name}` } }));
    expect(privilegesOf(container, { ...pod, volumes }).map(({ text }) => text)).toEqual(["can read the node's /a"]);
  });

  it('are those of a plain container where its settings are malformed', () => {
    const malformed = { securityContext: { capabilities: { add: 'ALL' }, runAsUser: null }, volumeMounts: 7 };
    const read = readPodSpec({ spec: { containers: [malformed] } });
    expect(privilegesOf(read.containers[0]!, read)).toEqual(privilegesOf({}));
  });
});
