import { formatPath } from '../../../data/findings/place';
import { series } from '../../../data/findings/wording';
import { routesOf } from '../../../operator/ingress';
import { servicePorts } from '../../../operator/pods';
import { instanceRule } from '../../rule';

export const routePort = instanceRule({
  id: 'route-port',
  severity: 'error',
  description:
    "An Ingress or HTTPRoute sends to a port that the instance's Service does not have. With no port it sends to the gateway's, which custom Service ports replace.",
  check({ spec }, flag) {
    for (const { path, servicePort: port } of routesOf(spec)) {
      const served = servicePorts(spec).flatMap((each) => (each.protocol === 'TCP' ? each.port : []));
      if (served.includes(port)) continue;
      const fix = served.length > 0 ? `Set port to ${series(served.map(String), 'or')}.` : 'Give it a TCP port.';
      flag([...path, 'port'], `${formatPath(path)} sends to port ${port}, which the Service does not have. ${fix}`);
    }
  },
});
