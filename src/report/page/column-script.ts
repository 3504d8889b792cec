/** Runs in the browser. It turns the ends of links into a column that is short enough to read, whatever their number. */
export const COLUMN_SCRIPT = String.raw`
const MAX_NODES = 20;
const KIND_ORDER = ['instance', 'mixed', 'workload', 'pods', 'addresses'];

const counted = (count, noun) => count.toLocaleString('en') + ' ' + noun + (count === 1 ? '' : 's');
const isWorkload = ({ kind }) => kind === 'instance' || kind === 'workload';

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function nodeOf(ends) {
  const [{ name, namespace, kind }] = ends;
  if (ends.length === 1) return { ends, kind, label: name, choice: { name } };
  const node = { ends, kind: ends.every((end) => end.kind === kind) ? kind : 'mixed' };
  if (node.kind === 'pods') return { ...node, label: 'their own namespace (' + ends.length.toLocaleString('en') + ')' };
  const size = counted(ends.length, node.kind === 'instance' ? 'instance' : 'workload');
  const namespaces = new Set(ends.map((end) => end.namespace)).size;
  if (namespaces > 1) return { ...node, label: size + ' in ' + counted(namespaces, 'namespace') };
  return { ...node, label: size + ' in ' + namespace, choice: { namespace } };
}

/** Each end alone if that fits; else workloads by namespace; else those with like access together. */
function columnOf(links, side) {
  const linksByEnd = grouped(links, (link) => link[side]);
  const peerOf = (link) => link[side === 'from' ? 'to' : 'from'];
  const accessOf = (end) => {
    const nameOf = (peer) => (isWorkload(peer) ? peer.kind : peer.name === end.namespace ? 'own namespace' : peer.name);
    const texts = linksByEnd.get(end).map((link) => nameOf(peerOf(link)) + ' ' + link.ports.text);
    return [...new Set(texts)].sort().join('\n');
  };
  // Each instance admits its own namespace, so a fleet has as many such ends as it has namespaces.
  const isOwnNamespace = (end) => linksByEnd.get(end).every((link) => peerOf(link).namespace === end.name);
  let groups;
  for (const keyOf of [(end) => end, (end) => end.namespace, accessOf]) {
    groups = grouped(linksByEnd.keys(), (end) => (isWorkload(end) ? keyOf(end) : keyOf === accessOf && isOwnNamespace(end) ? 'own' : end));
    if (groups.size <= MAX_NODES) break;
  }
  const nodes = [...groups.values()].map(nodeOf);
  const weightOf = ({ ends }) => ends.reduce((sum, end) => sum + linksByEnd.get(end).length, 0);
  const rest = nodes.length > MAX_NODES ? nodes.sort((a, b) => weightOf(b) - weightOf(a)).splice(MAX_NODES - 1) : [];
  nodes.sort((a, b) => KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) || a.label.localeCompare(b.label, 'en', { numeric: true }));
  const others = rest.flatMap(({ ends }) => ends);
  if (others.length > 0) nodes.push({ ends: others, kind: 'mixed', label: counted(others.length, 'other') });
  nodes.forEach((node, index) => Object.assign(node, { index, slots: [] }));
  return { nodes, byEnd: new Map(nodes.flatMap((node) => node.ends.map((end) => [end, node]))) };
}
`;
