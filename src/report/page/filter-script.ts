/** Runs in the browser. It filters the links, and fills the table a page at a time. Names go in only as text. */
export const FILTER_SCRIPT = String.raw`
const ROWS_PER_PAGE = 200;
const [filter, port, rows, more, count, hint, picture, data] =
  ['filter', 'port', 'rows', 'more', 'count', 'hint', 'picture', 'data'].map((id) => document.getElementById(id));
const page = JSON.parse(data.textContent);
for (const set of page.ports) set.parts = set.text.split(', ');
const allLinks = page.links.map(([from, to, ports]) => ({ from: page.ends[from], to: page.ends[to], ports: page.ports[ports] }));
let shown = [];

/** A whole name matches that end alone, so that agent-1 is not also agent-10. A word that ends in / is a namespace. */
function nameTest(text) {
  const named = page.ends.find(({ name }) => name.toLowerCase() === text && /[/ ]/.test(name));
  if (named) return ({ from, to }) => from === named || to === named;
  const matches = (word) => new Set(page.ends.filter(({ name, namespace }) =>
    word.endsWith('/') ? namespace === word.slice(0, -1) : name.toLowerCase().includes(word)));
  const sets = text.split(/\s+/).map(matches);
  return ({ from, to }) => sets.every((ends) => ends.has(from) || ends.has(to));
}

/** A number also finds the ranges that hold it. */
function portTest(text) {
  const [, number, protocol] = /^(\d+)(?:\/(tcp|udp|sctp))?$/.exec(text) ?? [];
  const holds = ({ allowed }) => (protocol ? allowed[protocol.toUpperCase()] : Object.values(allowed).flat())
    .some(([first, last]) => first <= Number(number) && Number(number) <= last);
  const sets = new Set(page.ports.filter((set) => (number ? holds(set) : set.text.toLowerCase().includes(text))));
  return ({ ports }) => sets.has(ports);
}

function addRows() {
  for (const { from, to, ports } of shown.slice(rows.children.length, rows.children.length + ROWS_PER_PAGE)) {
    const row = rows.insertRow();
    for (const end of [from, to]) Object.assign(row.insertCell(), { className: end.kind, textContent: end.name });
    row.insertCell().textContent = ports.text;
  }
  more.hidden = rows.children.length === shown.length;
}

function choose({ name, namespace }) {
  filter.value = name ?? namespace + '/';
  update();
}

function update() {
  const [names, ports] = [filter, port].map(({ value }) => value.trim().toLowerCase());
  shown = allLinks.filter(nameTest(names)).filter(portTest(ports));
  count.textContent = (shown.length < allLinks.length ? shown.length.toLocaleString('en') + ' of ' : '') + counted(allLinks.length, 'connection');
  const isGrouped = drawPicture(picture, shown, choose);
  if (shown.length === 0) hint.textContent = 'No connection matches.';
  else if (isGrouped) hint.textContent = 'Workloads are grouped: a line has the ports that any of them may use. Select a box, or filter, to see each.';
  else hint.textContent = 'Select a box to see only its connections.';
  rows.replaceChildren();
  addRows();
}

filter.form.addEventListener('input', update);
filter.form.addEventListener('submit', (event) => event.preventDefault());
filter.form.addEventListener('reset', () => {
  filter.value = port.value = '';
  update();
});
more.addEventListener('click', addRows);
update();
`;
