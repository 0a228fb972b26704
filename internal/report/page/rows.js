// Rows builds the rows of one part's lists.
class Rows {
  static noStack = -1; // stands for a function in the flat profile
  static shownEdges = 25;
  static moreEdges = 1000;

  // link gives the address of a function's block.
  constructor(part, link) { Object.assign(this, { part, link }); }

  percent(n) { return percentOf(n, this.part.whole); }

  name(f, whole = false) {
    if (f === Rows.noStack) return element('span', { class: 'name' }, '(no stack)');
    const { names, labels, modules, selves } = this.part, text = whole ? names[f] : labels[f];
    const label = f < selves.length ? element('a', { href: this.link(f), tabindex: -1, 'data-function': f }, text) : element('span', { tabindex: -1 }, text);
    return element('span', { class: 'name', title: names[f] }, label, modules[f] ? element('span', { class: 'module' }, modules[f]) : '');
  }

  flat(f) {
    const own = this.part.selves[f] ?? this.part.noStack, total = this.part.totals[f] ?? own;
    const row = element('div', { class: 'row' }, span(count(own)), span(this.percent(own)), span(count(total)), this.name(f));
    row.style.setProperty('--share', `${100 * Math.abs(own) / this.part.whole || 0}%`);
    return row;
  }

  change(c) {
    const cell = (now, base) => element('span', { class: now > base ? 'grew' : now < base ? 'shrank' : '', title: `${count(base)} to ${count(now)}` }, signed(now - base));
    const mark = element('span', c.standsOut ? { title: 'Stands out from noise' } : {}, c.standsOut ? '*' : '');
    return element('div', { class: c.standsOut ? 'row stands-out' : 'row' }, mark, cell(c.self, c.baseSelf), cell(c.total, c.baseTotal), this.name(c.function));
  }

  edges(edges = [], from = 0) {
    const to = from + (from ? Rows.moreEdges : Rows.shownEdges);
    const rows = edges.slice(from, to).map(([f, n]) => element('div', { class: 'row call edge' }, span(), span(), span(count(n)), span(this.percent(n)), this.name(f)));
    if (to < edges.length) {
      const more = element('button', { class: 'more', tabindex: -1 }, `${count(edges.length - to)} more`);
      more.onclick = () => {
        const added = this.edges(edges, to);
        more.replaceWith(...added);
        added[0].querySelector('a').focus({ preventScroll: true });
      };
      rows.push(more);
    }
    return rows;
  }

  block(f, id) {
    const { selves, totals, callers, callees } = this.part;
    const own = element('div', { class: 'row call own' }, span(`${f + 1}`), span(count(selves[f])), span(count(totals[f])), span(this.percent(totals[f])), this.name(f, true));
    return element('div', { class: 'block', id }, ...this.edges(callers[f]), own, ...this.edges(callees[f]));
  }
}

