import { namespaceOf } from '../../../network/model';
import type { Diagnosis } from '../diagnosis';
import { covers } from '../snapshot';

export const instanceMissing: Diagnosis = {
  id: 'instance-missing',
  severity: 'error',
  description: 'A committed instance is not in the cluster.',
  examine: ({ instances, live: snapshot }) =>
    instances
      .filter(({ object, live }) => !live && covers(snapshot.instances, namespaceOf(object)))
      .map(({ id, origin }) => ({
        subject: id,
        place: origin(),
        message:
          'This instance is committed and is not in the cluster. Sync its Application, and read why if that fails.',
      })),
};
