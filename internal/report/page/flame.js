// A Flame draws the nodes of a call tree that are in view.
class Flame {
  static rowHeight = 19;
  static narrowest = 3; // pixels; narrower neighbours share a box

  // Node 0 is all samples. Each node comes before its callees, and after[n] is the node that follows them.
  constructor(part) {
    const nodes = part.flame.own.length;
    Object.assign(this, part.flame, { part, parents: new Int32Array(nodes), after: new Int32Array(nodes).fill(nodes) });
    const open = [0];
    for (let n = 1; n < nodes; n++) {
      while (open.length > this.depths[n]) this.after[open.pop()] = n;
      this.parents[n] = open.at(-1);
      open.push(n);
    }
    this.totals = this.sum(this.own);
    this.baseTotals = this.baseOwn && this.sum(this.baseOwn);
    this.hasNegatives = this.own.some((n) => n < 0);
  }

  // sum returns for each node its own value and those of all beneath it.
  sum(own) {
    const totals = Float64Array.from(own);
    for (let n = totals.length - 1; n > 0; n--) totals[this.parents[n]] += totals[n];
    return totals;
  }

  // layOut takes the widths from the base of a difference, or else from the profile itself.
  layOut(byBase) {
    this.sizes = (byBase && this.baseOwn || this.own).map(Math.abs);
    this.widths = this.sum(this.sizes);
    this.starts = new Float64Array(this.widths.length);
    const used = [0];
    for (let n = 1; n < this.widths.length; n++) {
      const depth = this.depths[n];
      this.starts[n] = used[depth - 1];
      used[depth] = used[depth - 1];
      used[depth - 1] += this.widths[n];
    }
  }

  // mark takes null, or 1 for each function that a search has found.
  mark(found) {
    this.found = found;
    this.matches = found && this.sum(this.functions.map((f) => found[f] ?? 0));
  }

  // outermostMatches returns the matches beneath a node that are not beneath another.
  outermostMatches(root) {
    const nodes = [];
    for (let n = root; n < this.after[root];) {
      const hit = this.found[this.functions[n]];
      if (hit) nodes.push(n);
      n = hit ? this.after[n] : n + 1;
    }
    return nodes;
  }

  // shown returns the node in whose place a node is drawn, which is further out if it is too narrow.
  shown(n, zoom, width) {
    while (n !== zoom && this.widths[this.parents[n]] * width / this.widths[zoom] < Flame.narrowest) n = this.parents[n];
    return n;
  }

  name(n) { return n === 0 ? 'All' : this.part.names[this.functions[n]]; }

  describe(n) {
    const { whole } = this.part, total = this.totals[n];
    const against = this.baseTotals ? `, ${signed(total - this.baseTotals[n])} against the base,` : '';
    return `${count(total)} (${percentOf(total, whole)})${against} in ${this.name(n)}`;
  }

  // change is 1 for what is new, -1 for what is gone, and in between for the rest.
  change(n) {
    const now = this.totals[n], base = this.baseTotals?.[n];
    if (base === undefined) return now / this.widths[n];
    return (now - base) / Math.max(Math.abs(now), Math.abs(base)) || 0;
  }

  // Warm colours by library or package, with a little variety by name. The kernel is blue.
  hue(n) {
    const hash = (text) => [...text.slice(0, 64)].reduce((h, c) => (h * 31 + c.codePointAt(0)) % 9973, 7);
    const name = this.name(n), module = this.part.modules[this.functions[n]] ?? '';
    const family = module + (/^[\w/.-]*?(?=\.[^/]*$|::)/.exec(name.slice(0, 200))?.[0] ?? '');
    return (module.startsWith('[kernel') ? 200 : 8 + hash(family) % 5 * 12) + hash(name) % 10;
  }

  box(n, href, width) {
    const label = n === 0 ? 'All' : this.part.labels[this.functions[n]];
    // A box is cut at its end, so a narrow one drops the directories of a Go or Java package.
    const text = width < 7 * label.length ? label.replace(/^[\w./-]*\/(?=\w)/, '') : label;
    const box = element('a', { class: 'box', href, tabindex: -1, 'data-node': n, 'aria-label': label }, width > 28 ? text : '');
    box.classList.toggle('found', Boolean(this.found?.[this.functions[n]]));
    if (this.baseTotals || this.hasNegatives) {
      const change = this.change(n);
      box.classList.add(change > 0 ? 'grown' : change < 0 ? 'shrunk' : 'same');
      box.style.setProperty('--strength', Math.min(2.5 * Math.abs(change), 1));
    } else {
      box.style.setProperty('--hue', this.hue(n));
    }
    return box;
  }

  // draw takes the node that fills the width, and what gives a node its link.
  draw(viewport, boxes, zoom, link) {
    const width = boxes.clientWidth, scale = width / this.widths[zoom], height = Flame.rowHeight;
    const top = viewport.scrollTop / height - 2, bottom = top + innerHeight / height;
    const made = [];
    let deepest = 0;
    const place = (depth, x, w, make) => {
      deepest = Math.max(deepest, depth);
      if (depth < top || depth > bottom) return;
      const box = make();
      Object.assign(box.style, { left: `${x}px`, width: `${Math.max(w - 1, 1)}px`, top: `${depth * height}px` });
      made.push(box);
    };
    const left = (n) => (this.starts[n] - this.starts[zoom]) * scale;
    const addNode = (n, x, w) => place(this.depths[n], x, w, () => {
      const box = this.box(n, link(n), w);
      box.classList.toggle('above', n < zoom || n === 0);
      return box;
    });
    const addRest = (depth, x, w, label, title, found) => place(depth, x, w, () => element('span', { class: found ? 'box rest found' : 'box rest', title }, w > 28 ? label : ''));
    // addSlivers draws a run of narrow callees as one, and returns the node after them.
    const addSlivers = (first) => {
      let n = first, calls = 0, size = 0, total = 0, matches = 0;
      for (; n < this.after[this.parents[first]] && this.widths[n] * scale < Flame.narrowest; n = this.after[n]) {
        calls += this.widths[n] > 0;
        size += this.widths[n];
        total += this.totals[n];
        matches += this.matches?.[n] ?? 0;
      }
      const label = `${count(calls)} narrow ${calls === 1 ? 'call' : 'calls'}`;
      if (size * scale >= 1 || size > 0 && matches > 0) addRest(this.depths[first], left(first), size * scale, label, `${count(total)} in ${label}`, matches > 0);
      return n;
    };

    for (let n = zoom; n !== 0; n = this.parents[n]) addNode(this.parents[n], 0, width);
    addNode(zoom, 0, width);
    for (let n = zoom + 1; n < this.after[zoom];) {
      if (this.widths[n] * scale < Flame.narrowest) {
        n = addSlivers(n);
      } else {
        addNode(n, left(n), this.widths[n] * scale);
        n++;
      }
    }
    if (zoom === 0 && this.sizes[0] > 0) {
      const w = this.sizes[0] * scale;
      addRest(1, width - w, w, '(no stack)', `${count(this.own[0])} without a stack`, false);
    }
    boxes.replaceChildren(...made);
    boxes.style.height = `${(deepest + 1) * height}px`;
  }

  // neighbour returns the node to which an arrow key leads, or undefined.
  neighbour(n, key, zoom, width) {
    const calleesOf = (caller) => {
      if (caller < zoom) {
        let onPath = zoom;
        while (this.parents[onPath] !== caller) onPath = this.parents[onPath];
        return [onPath];
      }
      const callees = [];
      for (let c = caller + 1; c < this.after[caller]; c = this.after[c]) callees.push(c);
      return callees.filter((c) => this.widths[c] * width / this.widths[zoom] >= Flame.narrowest);
    };
    const siblings = n === 0 ? [0] : calleesOf(this.parents[n]), at = siblings.indexOf(n);
    return { ArrowUp: this.parents[n], ArrowDown: calleesOf(n)[0], ArrowLeft: siblings[at - 1], ArrowRight: siblings[at + 1] }[key];
  }
}

