import { instanceRule } from '../../rule';

export const repeatedServicePort = instanceRule({
  id: 'repeated-service-port',
  severity: 'error',
  waivable: false,
  description: 'Two of `networking.service.ports` have one name, or one number and protocol.',
  check({ spec }, flag) {
    spec.networking?.service?.ports?.forEach(({ name, port, protocol = 'TCP' }, index, all) => {
      const report = (key: string, what: string): void =>
        flag(
          ['spec', 'networking', 'service', 'ports', index, key],
          `spec.networking.service.ports has ${what} twice, so the cluster would refuse the Service. Change or remove one.`,
        );
      const earlier = all.slice(0, index);
      if (earlier.some((other) => other.name === name)) report('name', `the name ${name}`);
      if (earlier.some((other) => other.port === port && (other.protocol ?? 'TCP') === protocol))
        report('port', `${port}/${protocol}`);
    });
  },
});
