import { groupBy } from '../../../../data/groups';
import { columnOf, type Box, type PageLink } from './column';

const MAX_LABELLED_EDGES = 120;
const [WIDTH, BOX_WIDTH, LABEL_WIDTH] = [1140, 330, 220];
const [SLOT, GAP, TOP] = [20, 8, 28];
const RIGHT = WIDTH - BOX_WIDTH;

interface PlacedBox extends Box {
  /** The labels of the edges that end here. Those that have the same ports share a row. */
  slots: string[];
  y: number;
}

interface Edge {
  readonly from: PlacedBox;
  readonly to: PlacedBox;
  readonly label: string;
}

function shape(parent: Element, tag: string, attributes: object, text = ''): Element {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

const cut = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const heightOf = ({ slots }: PlacedBox): number => 10 + SLOT * Math.max(1, slots.length);
const heightOfAll = (boxes: PlacedBox[]): number => boxes.reduce((sum, box) => sum + heightOf(box) + GAP, 0);
const slotAt = (box: PlacedBox, index: number): number => box.y + 10 + SLOT * (index + 0.5);

function edgesOf(links: readonly PageLink[], sources: PlacedBox[], destinations: PlacedBox[]): Edge[] {
  const linksFrom = groupBy(links, (link) => link.from);
  const destinationOf = new Map(destinations.flatMap((box) => box.ends.map((end) => [end, box] as const)));
  return sources.flatMap((from) => {
    const leaving = from.ends.flatMap((end) => linksFrom.get(end) ?? []);
    const linksTo = groupBy(leaving, (link) => destinationOf.get(link.to));
    return destinations.flatMap((to) => {
      const ports = linksTo.get(to)?.flatMap((link) => link.ports.text.split(', '));
      return ports ? { from, to, label: [...new Set(ports)].join(', ') } : [];
    });
  });
}

function spread(boxes: PlacedBox[], height: number): void {
  const spare = (height - heightOfAll(boxes)) / boxes.length;
  let y = TOP + spare / 2;
  for (const box of boxes) {
    box.y = y;
    y += heightOf(box) + GAP + spare;
  }
}

function drawEdge(svg: Element, { from, to, label }: Edge): Element {
  const slot = to.slots.indexOf(label);
  const start = from.y + heightOf(from) / 2;
  const [end, bend] = slot < 0 ? [to.y + heightOf(to) / 2, RIGHT - 10] : [slotAt(to, slot), RIGHT - LABEL_WIDTH];
  const middle = (BOX_WIDTH + bend) / 2;
  const element = shape(svg, 'g', { class: `edge ${from.kind}` });
  shape(element, 'title', {}, `${from.label} → ${to.label}: ${label}`);
  const curve = `M ${BOX_WIDTH} ${start} C ${middle} ${start} ${middle} ${end} ${bend} ${end} H ${RIGHT - 6}`;
  shape(element, 'path', { class: 'line', d: curve });
  shape(element, 'path', { class: 'head', d: `M ${RIGHT - 1} ${end} l -8 -4 v 8 z` });
  return element;
}

/** Draws links as two columns. Returns whether any ends were grouped. */
export function drawPicture(svg: Element, links: readonly PageLink[], choose: (filter: string) => void): boolean {
  const column = (side: 'from' | 'to'): PlacedBox[] =>
    columnOf(links, side).map((box) => ({ ...box, slots: [], y: 0 }));
  const [sources, destinations] = [column('from'), column('to')];
  const edges = edgesOf(links, sources, destinations);
  for (const { to, label } of edges.length <= MAX_LABELLED_EDGES ? edges : []) {
    if (!to.slots.includes(label)) to.slots.push(label);
  }
  const height = Math.max(heightOfAll(sources), heightOfAll(destinations));
  spread(sources, height);
  spread(destinations, height);
  svg.replaceChildren();
  svg.setAttribute('viewBox', `0 0 ${WIDTH} ${TOP + height}`);
  const lines = edges.map((edge) => ({ ...edge, line: drawEdge(svg, edge) }));

  function drawBox(box: PlacedBox, x: number): void {
    const { kind, label, filter, y } = box;
    for (const [index, ports] of box.slots.entries()) {
      shape(svg, 'text', { class: 'ports', x: x - 14, y: slotAt(box, index) - 4 }, cut(ports, 32));
    }
    const element = shape(svg, 'g', { class: `node ${kind}`, ...(filter && { tabindex: 0, role: 'button' }) });
    shape(element, 'title', {}, label);
    shape(element, 'rect', { x: x + 1, y, width: BOX_WIDTH - 2, height: heightOf(box), rx: 6 });
    shape(element, 'text', { x: x + 12, y: y + heightOf(box) / 2 + 4 }, cut(label, 42));
    const fadeOthers = (isOn: boolean): void => {
      for (const { from, to, line } of lines) line.classList.toggle('faded', isOn && from !== box && to !== box);
    };
    element.addEventListener('mouseenter', () => fadeOthers(true));
    element.addEventListener('mouseleave', () => fadeOthers(false));
    if (filter === undefined) return;
    element.addEventListener('click', () => choose(filter));
    element.addEventListener('keydown', (event) => {
      if (event instanceof KeyboardEvent && event.key === 'Enter') choose(filter);
    });
  }

  function drawColumn(heading: string, boxes: PlacedBox[], x: number): void {
    if (boxes.length > 0) shape(svg, 'text', { class: 'heading', x: x + 2, y: 18 }, heading);
    for (const box of boxes) drawBox(box, x);
  }

  drawColumn('FROM', sources, 0);
  drawColumn('TO', destinations, RIGHT);
  return [...sources, ...destinations].some(({ ends }) => ends.length > 1);
}
