import { valueAt } from '../../../data/values';
import { complaintOf, type Diagnosis } from '../diagnosis';

export const proxyNotRunning: Diagnosis = {
  id: 'proxy-not-running',
  severity: 'error',
  description: "An agent's proxy has no available pod.",
  examine: ({ proxies }) =>
    proxies.flatMap(({ id, live, origin }) => {
      if (live?.kind !== 'Deployment' || valueAt(live, ['status', 'availableReplicas'])) return [];
      const complaint = complaintOf(live, 'Progressing') ?? complaintOf(live, 'Available');
      return {
        subject: id,
        place: origin(),
        message: `This proxy has no available pod, so its agent reaches no host.${complaint ? ` It says ${complaint}.` : ''} Read its pod's events and log, and check cluster.proxy.image.`,
      };
    }),
};
