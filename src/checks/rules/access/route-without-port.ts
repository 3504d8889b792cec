import { series } from '../../../findings/wording';
import { servicePorts } from '../../../openclaw/pods';
import { instanceRule } from '../../rule';
import { routesOf } from './routes';

export const routeWithoutPort = instanceRule({
  id: 'route-without-port',
  severity: 'warning',
  description:
    "An Ingress or HTTPRoute sends to a port that the instance's Service does not have. Custom Service ports replace the usual ones.",
  check({ spec }, flag) {
    for (const { kind, path, servicePort } of routesOf(spec)) {
      const ports = servicePorts(spec).map(({ port }) => port);
      if (ports.includes(servicePort)) continue;
      flag(
        path,
        `The ${kind} sends to Service port ${servicePort}, which the Service does not have. Set its port to ${series(ports.map(String), 'or')}.`,
      );
    }
  },
});
