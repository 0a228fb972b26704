const byID = (id) => document.getElementById(id);
const data = JSON.parse(byID('data').textContent);
const batch = 10; // rows or blocks that are added at a time
const spareHeight = 1500; // pixels of them beyond the view
const shownEdges = 25, moreEdges = 1000;

let part, partIndex;
let found = null; // while there is a search, 1 for each function that matches

const number = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const count = (n) => number.format(n);
const signed = (n) => (n > 0 ? '+' : '') + count(n);
const percent = (n) => `${(part.total ? 100 * n / part.total : 0).toFixed(1)}%`;
const span = (...children) => element('span', {}, ...children);
const anchor = (f) => `${partIndex ? `p${partIndex}-` : ''}f${f + 1}`;
const link = (f) => `#${anchor(f)}`;
const matching = (functions) => (found ? functions.filter((f) => found[f]) : functions);

function nameCell(f, name = part.names[f], module = part.modules[f]) {
  const text = f < 0 ? name : element('a', { href: link(f) }, name);
  return element('span', { title: name }, text, module ? element('span', { class: 'module' }, module) : '');
}

// fill shows items from first on, and more of them as the panel is scrolled.
function fill(panel, items, render, first = 0) {
  let next = first;
  const more = () => {
    // A panel that is not laid out has no height, and would never be full.
    const hasRoom = () => panel.scrollHeight < panel.scrollTop + panel.clientHeight + spareHeight && (panel.scrollHeight > 0 || next === first);
    for (; next < items.length && hasRoom(); next += batch) {
      panel.append(...items.slice(next, next + batch).map(render));
    }
  };
  panel.replaceChildren();
  if (first > 0) {
    const earlier = element('button', { class: 'more' }, `Show earlier ones (${count(first)})`);
    earlier.onclick = () => fill(panel, items, render, Math.max(first - batch, 0));
    panel.append(earlier);
  }
  panel.scrollTop = 0;
  panel.onscroll = more;
  more();
}

function flatRow(f) {
  const row = element('div', { class: 'row' }, span(count(part.selves[f])), span(percent(part.selves[f])), nameCell(f));
  row.style.setProperty('--share', percent(Math.max(part.selves[f], 0)));
  return row;
}

function changeRow(c) {
  const cell = (now, base) => element('span', { class: now > base ? 'grew' : now < base ? 'shrank' : '', title: `${count(base)} to ${count(now)}` }, signed(now - base));
  return element('div', { class: 'row' }, cell(c.self, c.baseSelf), cell(c.total, c.baseTotal), nameCell((c.index ?? 0) - 1, c.name, c.module ?? ''));
}

function edgeRows(edges = [], from = 0) {
  const row = ([f, n]) => element('div', { class: 'row call edge' }, span(), span(), span(count(n)), span(percent(n)), nameCell(f));
  const to = from + (from ? moreEdges : shownEdges), rows = edges.slice(from, to).map(row);
  if (to < edges.length) {
    const more = element('button', { class: 'more' }, `${count(edges.length - to)} more`);
    more.onclick = () => more.replaceWith(...edgeRows(edges, to));
    rows.push(more);
  }
  return rows;
}

function block(f) {
  const own = element('div', { class: 'row call own' },
    span(`${f + 1}`), span(count(part.selves[f])), span(count(part.totals[f])), span(percent(part.totals[f])), nameCell(f));
  return element('div', { class: 'block', id: anchor(f) }, ...edgeRows(part.callers[f]), own, ...edgeRows(part.callees[f]));
}

function drawFlame() {
  part.graph.draw(byID('flame'), byID('boxes'), found, link);
  byID('reset').hidden = part.graph.zoom === 0;
}

function zoom(node) {
  part.graph.zoom = node;
  drawFlame();
  byID('flame').scrollTop = (part.graph.depths[node] - 3) * Flame.rowHeight; // room for its callees
}

function search() {
  const text = byID('search').value.trim().toLowerCase();
  found = text ? Uint8Array.from(part.lowerNames, (name) => name.includes(text)) : null;
  const functions = matching(part.all);
  byID('matches').textContent = found ? `${count(functions.length)} found, in ${percent(part.graph.share(found))} of the total` : '';
  fill(byID('flat'), matching(part.flat), flatRow);
  fill(byID('blocks'), functions, block);
  fill(byID('changes'), part.changes.filter((c) => c.name.toLowerCase().includes(text)), changeRow);
  drawFlame();
}

function prepare(p) {
  for (const key of ['names', 'modules', 'selves', 'totals', 'flat', 'edges', 'flame']) p[key] ??= [];
  const size = (c) => Math.abs(c.self - c.baseSelf);
  Object.assign(p, {
    all: [...p.names.keys()], lowerNames: p.names.map((name) => name.toLowerCase()), callers: [], callees: [], graph: new Flame(p),
    changes: p.diff ? [...p.diff.grew, ...p.diff.shrank].sort((a, b) => size(b) - size(a)) : [],
  });
  for (let i = 0; i < p.edges.length; i += 3) {
    (p.callees[p.edges[i]] ??= []).push([p.edges[i + 1], p.edges[i + 2]]);
    (p.callers[p.edges[i + 1]] ??= []).push([p.edges[i], p.edges[i + 2]]);
  }
  p.callers.forEach((edges) => edges.sort((a, b) => b[1] - a[1]));
}

function showPart(i) {
  [part, partIndex] = [data.parts[i], i];
  if (!part.graph) prepare(part);
  byID('part').value = i;
  byID('total').textContent = `${count(part.total)} ${part.what}${part.diff ? `, against ${count(part.diff.baseTotal)} in the base` : ''}`;
  byID('changes-panel').hidden = !part.diff;
  const widest = count(Math.floor(Math.max(part.total, part.diff?.baseTotal ?? 0))).length + (part.selves.every(Number.isInteger) ? 1 : 4);
  document.body.style.setProperty('--count', `${9 * Math.max(widest, 6)}px`);
  search();
}

// followLink brings the block that the address names into view, and first into being.
function followLink() {
  const [, p = 0, index] = /^#(?:p(\d+)-)?f(\d+)$/.exec(location.hash) ?? [];
  const f = index - 1;
  if (!(f >= 0 && f < data.parts[p]?.names?.length)) return;
  if (+p !== partIndex) showPart(+p);
  if (!byID(anchor(f))) fill(byID('blocks'), part.all, block, Math.max(f - 2, 0));
  const target = byID(anchor(f)), panel = byID('blocks');
  document.querySelector('.chosen')?.classList.remove('chosen');
  target.classList.add('chosen');
  panel.scrollTop = Math.max(target.offsetTop - 24, target.querySelector('.own').offsetTop - panel.clientHeight / 2);
}

// go does not leave the scrolling to the browser, which would move the whole page.
function go(hash) {
  if (location.hash !== hash) history.pushState(null, '', hash);
  followLink();
}

document.addEventListener('click', (event) => {
  const a = event.target.closest('a');
  if (!a || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (a.dataset.node) zoom(+a.dataset.node);
  if (a.hash) go(a.hash);
  if (a.hash && !a.dataset.node) byID('blocks').scrollIntoView({ block: 'nearest' });
});
byID('boxes').addEventListener('mouseover', (event) => {
  const node = event.target.dataset.node;
  if (node) byID('pointed').textContent = `${count(part.graph.totals[node])} (${percent(part.graph.totals[node])}) in ${part.graph.name(+node)}`;
});
document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape') zoom(0);
  if (event.key === '/' && event.target !== byID('search')) {
    event.preventDefault();
    byID('search').focus();
  }
});
byID('reset').onclick = () => zoom(0);
byID('search').oninput = search;
byID('part').onchange = (event) => showPart(+event.target.value);
byID('flame').onscroll = drawFlame;
addEventListener('hashchange', followLink);

byID('notes').append(...(data.notes ?? []).map((text) => element('p', { class: 'note' }, `${text}.`)));
byID('part').append(...data.parts.map((p, i) => element('option', { value: i }, [p.where, `${count(p.total)} ${p.what}`].filter(Boolean).join(': '))));
byID('part').hidden = data.parts.length < 2 && !data.parts[0].where;
showPart(0);
followLink();
new ResizeObserver(() => requestAnimationFrame(drawFlame)).observe(byID('flame'));
