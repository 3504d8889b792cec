import { formatPath, type Path } from '../../../findings/place';
import { series } from '../../../findings/wording';
import { rolePort, servicePorts } from '../../../openclaw/pods';
import { instanceRule } from '../../rule';

export const routePort = instanceRule({
  id: 'route-port',
  severity: 'error',
  description:
    "An Ingress or HTTPRoute sends to a port that the instance's Service does not have. With no port it sends to the gateway's, which custom Service ports replace.",
  check({ spec }, flag) {
    const { ingress, httpRoute } = spec.networking ?? {};
    if (!ingress?.enabled && !httpRoute?.enabled) return;
    const served = servicePorts(spec).flatMap(({ port, protocol }) => (protocol === 'TCP' ? port : []));
    const checkPort = (path: Path, port = rolePort(spec, 'gateway')?.servicePort): void => {
      if (port === undefined || served.includes(port)) return;
      const fix = served.length > 0 ? `Set port to ${series(served.map(String), 'or')}.` : 'Give it a TCP port.';
      flag([...path, 'port'], `${formatPath(path)} sends to port ${port}, which the Service does not have. ${fix}`);
    };
    if (httpRoute?.enabled) checkPort(['spec', 'networking', 'httpRoute'], httpRoute.port);
    (ingress?.enabled ? ingress.hosts : undefined)?.forEach(({ paths }, host) => {
      const path = ['spec', 'networking', 'ingress', 'hosts', host, 'paths'];
      if (paths?.length) paths.forEach(({ port }, index) => checkPort([...path, index], port));
      else checkPort([...path, 0]);
    });
  },
});
