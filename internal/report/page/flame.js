'use strict';

// Names reach the page only through append and setAttribute, so they stay text.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

// A Flame draws the nodes of a call tree that are in view and wide enough to see.
class Flame {
  static rowHeight = 19;
  static narrowest = 2; // pixels

  // Node 0 is all samples. Each node comes before its callees, and after[n] is the node that follows them.
  constructor(part) {
    const count = part.flame.length / 3 + 1;
    Object.assign(this, {
      part, zoom: 0, functions: new Int32Array(count), depths: new Int32Array(count), parents: new Int32Array(count),
      after: new Int32Array(count).fill(count), totals: new Float64Array(count), starts: new Float64Array(count),
    });
    const open = [0], used = [0];
    for (let n = 1; n < count; n++) {
      const depth = part.flame[3 * n - 2];
      while (open.length > depth) this.after[open.pop()] = n;
      this.functions[n] = part.flame[3 * n - 3];
      this.totals[n] = part.flame[3 * n - 1];
      this.depths[n] = depth;
      this.parents[n] = open[depth - 1];
      this.starts[n] = used[depth] = used[depth - 1];
      used[depth - 1] += this.totals[n];
      open.push(n);
    }
    this.totals[0] = Math.max(used[0], part.total);
  }

  // share returns the count of the samples that pass through a function for which found is 1.
  share(found) {
    let sum = 0;
    for (let n = 1; n < this.after.length;) {
      const hit = found[this.functions[n]];
      sum += hit ? this.totals[n] : 0;
      n = hit ? this.after[n] : n + 1;
    }
    return sum;
  }

  name(n) { return n === 0 ? 'All' : this.part.names[this.functions[n]]; }

  // Warm colours by library or package, with a little variety by name. The kernel is blue.
  hue(n) {
    const hash = (text) => [...text.slice(0, 64)].reduce((h, c) => (h * 31 + c.codePointAt(0)) % 9973, 7);
    const name = this.name(n), module = n === 0 ? '' : this.part.modules[this.functions[n]];
    const family = module + (/^[\w/.-]*?(?=\.[^/]*$|::)/.exec(name.slice(0, 200))?.[0] ?? '');
    return (module.startsWith('[kernel') ? 200 : 8 + hash(family) % 5 * 12) + hash(name) % 10;
  }

  draw(viewport, boxes, found, link) {
    const width = boxes.clientWidth, scale = width / this.totals[this.zoom], height = Flame.rowHeight;
    const top = viewport.scrollTop / height - 2, bottom = top + innerHeight / height;
    const made = [];
    let deepest = 0;
    const add = (n, x, w, kind) => {
      deepest = Math.max(deepest, this.depths[n]);
      if (this.depths[n] < top || this.depths[n] > bottom) return;
      const hit = n > 0 && found?.[this.functions[n]];
      const box = element('a', { class: `box ${kind} ${hit ? 'found' : ''}`, href: n === 0 ? '#' : link(this.functions[n]), 'data-node': n }, w > 28 ? this.name(n) : '');
      Object.assign(box.style, { left: `${x}px`, width: `${w - 1}px`, top: `${this.depths[n] * height}px` });
      box.style.setProperty('--hue', this.hue(n));
      made.push(box);
    };
    for (let n = this.zoom; n !== 0; n = this.parents[n]) add(this.parents[n], 0, width, 'above');
    for (let n = this.zoom; n < this.after[this.zoom];) {
      const w = this.totals[n] * scale, visible = w >= Flame.narrowest;
      if (visible) add(n, (this.starts[n] - this.starts[this.zoom]) * scale, w, n === 0 ? 'above' : '');
      n = visible ? n + 1 : this.after[n];
    }
    boxes.replaceChildren(...made);
    boxes.style.height = `${(deepest + 1) * height}px`;
  }
}
