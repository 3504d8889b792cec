/** Runs in the browser. It draws links as two columns. */
export const PICTURE_SCRIPT = String.raw`
const MAX_LABELLED_EDGES = 120;
const WIDTH = 1140, NODE_WIDTH = 330, LABEL_WIDTH = 220, SLOT = 20, GAP = 8, TOP = 28;

function shape(parent, tag, attributes, text) {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return element;
}

const cut = (text, length) => (text.length > length ? text.slice(0, length - 1) + '\u2026' : text);

function edgesOf(links, sources, destinations) {
  const edges = new Map();
  for (const link of links) {
    const [from, to] = [sources.byEnd.get(link.from), destinations.byEnd.get(link.to)];
    const key = from.index * MAX_NODES + to.index;
    if (!edges.has(key)) edges.set(key, { from, to, ports: new Set() });
    for (const port of link.ports.parts) edges.get(key).ports.add(port);
  }
  const sorted = [...edges].sort(([a], [b]) => a - b).map(([, edge]) => edge);
  for (const edge of sorted) {
    edge.label = [...edge.ports].join(', ');
    if (!edge.to.slots.includes(edge.label)) edge.to.slots.push(edge.label);
  }
  return sorted;
}

/** Gives each node its place, and returns the column's height. With slots, the edges that have the same ports share a row. */
function stack(nodes, hasSlots, height = 0) {
  for (const node of nodes) node.height = 10 + SLOT * (hasSlots ? node.slots.length : 1);
  const needed = nodes.reduce((sum, node) => sum + node.height + GAP, 0);
  const spare = Math.max(0, height - needed) / nodes.length;
  let y = TOP + spare / 2;
  for (const node of nodes) {
    node.y = y;
    y += node.height + GAP + spare;
  }
  return needed;
}

const slotAt = (node, index) => node.y + 10 + SLOT * (index + 0.5);

function drawEdge(svg, edge, hasSlots) {
  const { from, to } = edge;
  const start = from.y + from.height / 2;
  const end = hasSlots ? slotAt(to, to.slots.indexOf(edge.label)) : to.y + to.height / 2;
  const tip = WIDTH - NODE_WIDTH, bend = tip - (hasSlots ? LABEL_WIDTH : 10), middle = (NODE_WIDTH + bend) / 2;
  edge.element = shape(svg, 'g', { class: 'edge ' + from.kind });
  shape(edge.element, 'title', {}, from.label + ' \u2192 ' + to.label + ': ' + edge.label);
  const curve = ['M', NODE_WIDTH, start, 'C', middle, start, middle, end, bend, end, 'H', tip - 6];
  shape(edge.element, 'path', { class: 'line', d: curve.join(' ') });
  shape(edge.element, 'path', { class: 'head', d: ['M', tip - 1, end, 'l -8 -4 v 8 z'].join(' ') });
}

function drawNode(svg, node, x, edges, choose) {
  const element = shape(svg, 'g', { class: 'node ' + node.kind, ...(node.choice && { tabindex: 0, role: 'button' }) });
  shape(element, 'title', {}, node.label);
  shape(element, 'rect', { x: x + 1, y: node.y, width: NODE_WIDTH - 2, height: node.height, rx: 6 });
  shape(element, 'text', { x: x + 12, y: node.y + node.height / 2 + 4 }, cut(node.label, 42));
  const fade = (isOn) => () => {
    for (const edge of edges) edge.element.classList.toggle('faded', isOn && edge.from !== node && edge.to !== node);
  };
  element.addEventListener('mouseenter', fade(true));
  element.addEventListener('mouseleave', fade(false));
  if (!node.choice) return;
  element.addEventListener('click', () => choose(node.choice));
  element.addEventListener('keydown', ({ key }) => key === 'Enter' && choose(node.choice));
}

/** Returns whether any ends were grouped. */
function drawPicture(svg, links, choose) {
  const [sources, destinations] = [columnOf(links, 'from'), columnOf(links, 'to')];
  const edges = edgesOf(links, sources, destinations);
  const hasSlots = edges.length <= MAX_LABELLED_EDGES;
  const height = Math.max(stack(sources.nodes, false), stack(destinations.nodes, hasSlots));
  stack(sources.nodes, false, height);
  stack(destinations.nodes, hasSlots, height);
  svg.replaceChildren();
  svg.setAttribute('viewBox', [0, 0, WIDTH, TOP + height].join(' '));
  for (const edge of edges) drawEdge(svg, edge, hasSlots);
  for (const node of hasSlots ? destinations.nodes : []) {
    const x = WIDTH - NODE_WIDTH - 14;
    node.slots.forEach((label, index) => shape(svg, 'text', { class: 'ports', x, y: slotAt(node, index) - 4 }, cut(label, 32)));
  }
  for (const [{ nodes }, x, heading] of [[sources, 0, 'FROM'], [destinations, WIDTH - NODE_WIDTH, 'TO']]) {
    if (nodes.length > 0) shape(svg, 'text', { class: 'heading', x: x + 2, y: 18 }, heading);
    for (const node of nodes) drawNode(svg, node, x, edges, choose);
  }
  return [...sources.nodes, ...destinations.nodes].some(({ ends }) => ends.length > 1);
}
`;
