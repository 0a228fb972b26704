const data = JSON.parse(byID('data').textContent);
const [flame, boxes] = [byID('flame'), byID('boxes')];

// The address holds the view, as in #p1-f12&zoom=7&search=parse. What is at its default is left out.
const defaults = { zoom: '0', search: '', flat: '-own', changes: '-rank', widths: 'now' };
const anchor = (v) => [v.part > 0 && `p${v.part}`, v.chosen >= 0 && `f${v.chosen + 1}`].filter(Boolean).join('-');

function addressOf(v) {
  const changed = Object.keys(defaults).filter((key) => `${v[key]}` !== defaults[key]);
  return `#${[anchor(v), new URLSearchParams(changed.map((key) => [key, v[key]])).toString()].filter(Boolean).join('&')}`;
}

function viewAt(hash) {
  const [, p = 0, f = 0] = /^#?(?:p(\d+)-?)?(?:f(\d+))?/.exec(hash), given = new URLSearchParams(hash.slice(1));
  const v = Object.fromEntries(Object.entries(defaults).map(([key, value]) => [key, given.get(key) ?? value]));
  const index = p < data.parts.length ? +p : 0, { selves, flame: { own } } = data.parts[index];
  return { ...v, part: index, chosen: f <= selves?.length ? f - 1 : -1, zoom: /^\d+$/.test(v.zoom) && v.zoom < own.length ? +v.zoom : 0 };
}

let view = {}, part, rows;
let focusedNode = 0;
let beforeSearch = null; // where the panels were, while there is a search

const lists = {
  changes: new List(byID('changes'), (c) => rows.change(c)),
  flat: new List(byID('flat'), (f) => rows.flat(f)),
  blocks: new List(byID('blocks'), (f) => rows.block(f, anchor({ part: view.part, chosen: f }))),
};

// What each column sorts by. The rank is the order in which the items come.
const sortKeys = {
  flat: {
    own: (f) => Math.abs(part.selves[f] ?? part.noStack),
    total: (f) => Math.abs(part.totals[f] ?? part.noStack),
    name: (f) => part.names[f] ?? '',
  },
  changes: {
    rank: (c) => -c.rank,
    own: (c) => c.self - c.baseSelf,
    total: (c) => c.total - c.baseTotal,
    name: (c) => part.names[c.function],
  },
};

function prepare(p) {
  for (const key of ['names', 'modules', 'selves', 'totals', 'edges']) p[key] ??= [];
  Object.assign(p, {
    labels: shortNames(p.names), searched: p.names.map((name, f) => `${name}\n${p.modules[f]}`.toLowerCase()),
    changes: (p.diff?.changes ?? []).map((c, rank) => ({ ...c, rank })), callers: [], callees: [], graph: new Flame(p),
  });
  for (let i = 0; i < p.edges.length; i += 3) {
    (p.callees[p.edges[i]] ??= []).push([p.edges[i + 1], p.edges[i + 2]]);
    (p.callers[p.edges[i + 1]] ??= []).push([p.edges[i], p.edges[i + 2]]);
  }
  p.callers.forEach((edges) => edges.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])));
}

function describeTotal() {
  const { diff } = part, total = `${count(part.total)} ${part.what}`;
  if (!diff) return part.graph.hasNegatives ? `${total}; percentages are of ${count(part.whole)}` : total;
  const means = diff.runs + diff.baseRuns > 2 ? ` (means of ${diff.runs} and ${diff.baseRuns} runs)` : '';
  return `${total}, against ${count(diff.baseTotal)} in the base${means}: ${diff.standsOut ? 'stands out from' : 'within'} noise`;
}

function showPart() {
  part = data.parts[view.part];
  if (!part.graph) prepare(part);
  rows = new Rows(part, (f) => addressOf({ ...view, chosen: f }));
  [beforeSearch, focusedNode] = [null, 0];
  byID('total').textContent = describeTotal();
  document.body.classList.toggle('compared', Boolean(part.diff));
  byID('changes-panel').hidden = !part.diff;
  byID('widths').hidden = !part.diff;
  byID('pointed').textContent = part.diff || part.graph.hasNegatives ? 'Red has grown, and blue has shrunk' : 'Click a box to zoom in';
  const counts = [part.total, part.diff?.baseTotal ?? 0, ...part.selves.slice(0, 2000), ...part.selves.slice(-100)];
  document.body.style.setProperty('--count', `${9 * Math.max(6, ...counts.map((n) => count(n).length))}px`);
}

const isFound = (f) => !part.graph.found || part.graph.found[f] === 1;

function showSorted(name, items) {
  const [, descending, column] = /^(-?)(.*)/.exec(view[name]);
  const key = Object.hasOwn(sortKeys[name], column) ? sortKeys[name][column] : () => 0;
  items.sort((a, b) => (descending ? -1 : 1) * ((key(a) > key(b)) - (key(a) < key(b))));
  for (const button of document.querySelectorAll(`[data-list=${name}]`)) {
    button.dataset.order = button.value !== column ? '' : descending ? 'descending' : 'ascending';
  }
  lists[name].show(data.top > 0 ? items.slice(0, data.top) : items);
}

function showFlat() {
  const listed = (f) => part.selves[f] !== 0 || view.flat.endsWith('total');
  const functions = [...part.selves.keys()].filter(listed);
  showSorted('flat', [...functions, ...part.noStack ? [Rows.noStack] : []].filter(isFound));
}

const showChanges = () => showSorted('changes', part.changes.filter((c) => isFound(c.function)));

function showMatches(samePart) {
  const { graph } = part, text = view.search.trim().toLowerCase();
  if (text && !beforeSearch && samePart) {
    beforeSearch = { flame: flame.scrollTop, places: Object.values(lists).map((list) => [list, list.place()]) };
  }
  graph.mark(text ? Uint8Array.from(part.searched, (name) => name.includes(text)) : null);
  const functions = [...part.selves.keys()].filter(isFound);
  const share = () => graph.outermostMatches(0).reduce((sum, n) => sum + graph.totals[n], 0);
  byID('matches').textContent = text ? `${count(functions.length)} found, in ${rows.percent(share())} of the total` : '';
  showFlat();
  showChanges();
  lists.blocks.show(functions);
}

// keepPlace scrolls to the widest match, or back to where the user was before the search.
function keepPlace() {
  const { graph } = part;
  if (graph.found) {
    const [widest] = graph.outermostMatches(view.zoom).sort((a, b) => graph.widths[b] - graph.widths[a]);
    if (widest !== undefined) revealNode(graph.shown(widest, view.zoom, boxes.clientWidth));
  } else if (beforeSearch) {
    for (const [list, place] of beforeSearch.places) list.goTo(place);
    flame.scrollTop = beforeSearch.flame;
    beforeSearch = null;
  }
}

function drawFlame() {
  const { graph } = part, hadFocus = boxes.contains(document.activeElement);
  graph.draw(flame, boxes, view.zoom, (n) => addressOf(zoomedTo(n)));
  const stop = boxes.querySelector(`[data-node="${focusedNode}"]`) ?? boxes.querySelector('a');
  setTabStop(boxes, stop);
  if (hadFocus) stop?.focus({ preventScroll: true });
  byID('reset').hidden = view.zoom === 0;
}

function revealNode(n) {
  const top = part.graph.depths[n] * Flame.rowHeight;
  if (top < flame.scrollTop || top + Flame.rowHeight > flame.scrollTop + flame.clientHeight) flame.scrollTop = top - flame.clientHeight / 2;
  drawFlame();
}

function zoomedTo(n) {
  const f = part.graph.functions[n];
  return { ...view, zoom: n, chosen: f >= 0 && f < part.selves.length ? f : view.chosen };
}

// showChosen marks the chosen function's block. It first brings back a block that the search has left out.
function showChosen(scroll) {
  const { blocks } = lists;
  document.querySelector('.chosen')?.classList.remove('chosen');
  if (view.chosen < 0 || !scroll && !blocks.items.includes(view.chosen)) return;
  if (!blocks.items.includes(view.chosen)) blocks.show([...part.selves.keys()]);
  const block = blocks.rowOf(view.chosen), own = block.querySelector('.own');
  block.classList.add('chosen');
  blocks.scrollTo(Math.max(block.offsetTop - 24, own.offsetTop - blocks.panel.clientHeight / 2));
  setTabStop(blocks.panel, own.querySelector('a'));
  if (blocks.panel.contains(document.activeElement)) own.querySelector('a').focus({ preventScroll: true });
}

// show brings the page to a view, and redraws only what differs.
function show(next) {
  const last = view, changed = (...keys) => ['part', ...keys].some((key) => last[key] !== next[key]);
  view = next;
  if (changed()) showPart();
  if (changed('widths')) part.graph.layOut(view.widths === 'base');
  if (!(part.graph.widths[view.zoom] > 0)) view.zoom = 0;
  if (changed('search')) {
    showMatches(!changed());
  } else {
    if (changed('flat')) showFlat();
    if (changed('changes')) showChanges();
  }
  drawFlame();
  if (changed('zoom')) flame.scrollTop = (part.graph.depths[view.zoom] - 3) * Flame.rowHeight; // room for its callees
  if (changed('search', 'chosen')) showChosen(changed('chosen'));
  if (changed('search')) keepPlace();
  for (const id of ['part', 'search', 'widths']) {
    if (byID(id).value !== `${view[id]}`) byID(id).value = view[id];
  }
}

// go does not leave the scrolling to the browser, which would move the whole page.
function go(changes, method = 'pushState') {
  const next = { ...view, ...changes }, address = addressOf(next);
  show(next);
  if (address !== (location.hash || '#')) history[method](null, '', address);
}

const describeNode = (event) => {
  if (event.target.dataset.node) byID('pointed').textContent = part.graph.describe(+event.target.dataset.node);
};

document.addEventListener('click', (event) => {
  const a = event.target.closest('a');
  if (!a || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (a.dataset.node) {
    focusedNode = +a.dataset.node;
    go(zoomedTo(focusedNode));
  } else {
    go({ chosen: +a.dataset.function });
    showChosen(true);
    byID('blocks').scrollIntoView({ block: 'nearest' });
  }
});
// A row's link is made with the row, so it is brought up to date before it can be copied or opened.
for (const type of ['pointerdown', 'focusin']) {
  document.addEventListener(type, ({ target }) => {
    if (target.dataset?.function) target.href = rows.link(+target.dataset.function);
  });
}
document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && event.target !== byID('search')) go({ zoom: 0 });
  if (event.key === '/' && event.target !== byID('search')) {
    event.preventDefault();
    byID('search').focus();
  }
});
boxes.addEventListener('mouseover', describeNode);
boxes.addEventListener('focusin', describeNode);
boxes.addEventListener('keydown', (event) => {
  if (!event.key.startsWith('Arrow') || event.altKey) return;
  event.preventDefault();
  const node = +event.target.dataset.node;
  focusedNode = part.graph.neighbour(node, event.key, view.zoom, boxes.clientWidth) ?? node;
  revealNode(focusedNode);
});
for (const button of document.querySelectorAll('[data-list]')) {
  const { value, dataset: { list } } = button, [first, second] = value === 'name' ? [value, `-${value}`] : [`-${value}`, value];
  button.onclick = () => go({ [list]: view[list] === first ? second : first });
}
byID('reset').onclick = () => go({ zoom: 0 });
// A search is one step of the history, however many keys it takes.
byID('search').oninput = ({ target }) => go({ search: target.value }, view.search && target.value ? 'replaceState' : 'pushState');
byID('part').onchange = ({ target }) => go({ part: +target.value, chosen: -1, zoom: 0 });
byID('widths').onchange = ({ target }) => go({ widths: target.value });
flame.onscroll = drawFlame;
addEventListener('hashchange', () => show(viewAt(location.hash)));

byID('notes').append(...(data.notes ?? []).map((text) => element('p', { class: 'note' }, text.endsWith('.') ? text : `${text}.`)));
byID('part').append(...data.parts.map((p, i) => element('option', { value: i }, [p.where, `${count(p.total)} ${p.what}`].filter(Boolean).join(': '))));
byID('part').hidden = data.parts.length < 2 && !data.parts[0].where;
show(viewAt(location.hash));
new ResizeObserver(() => requestAnimationFrame(drawFlame)).observe(flame);
