import { App, Chart, type ChartProps } from 'cdk8s';

export const newChart = (props: ChartProps = {}, app = new App(), id = 'agents') => new Chart(app, id, props);

const keyOf = ({ kind, metadata }: any) => `${kind}/${metadata.namespace ?? ''}/${metadata.name}`;

export const byKey = (objects: any[]) => Object.fromEntries(objects.map((object) => [keyOf(object), object]));
