import { Cluster } from '../../src/query/cluster';

/** The network of a cluster that has these objects. */
export const networkOf = (objects: readonly any[]) => new Cluster(objects).network;
