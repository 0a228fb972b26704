const longestName = 80;

// outline drops what is in brackets, which is most of a long C++ or Rust name.
function outline(name) {
  let depth = 0, kept = '';
  for (const [token] of name.matchAll(/operator *(?:<=>|<<=?|>>=?|[<>]=?|->|\(\))|->|[^]/gu)) {
    if (token === '>' || token === ')') depth = Math.max(depth - 1, 0);
    if (depth === 0) kept += token;
    if (token === '<' || token === '(') {
      kept += depth === 0 ? '…' : '';
      depth++;
    }
  }
  return kept.length > longestName ? `${kept.slice(0, 30)}…${kept.slice(-49)}` : kept;
}

// shortNames returns a label for each name. Names that differ get labels that differ:
// each has the words at which it parts from the others of its outline.
function shortNames(names) {
  const labels = new Map(names.filter((name) => name.length > longestName).map((name) => [name, outline(name)]));
  const todo = [[...labels.keys()]];
  while (todo.length > 0) {
    const alike = new Map();
    for (const name of todo.pop()) {
      if (!alike.has(labels.get(name))) alike.set(labels.get(name), []);
      alike.get(labels.get(name)).push(name);
    }
    for (const group of [...alike.values()].filter((g) => g.length > 1)) {
      let shared = 0;
      while (group.every((name) => name[shared] === group[0][shared])) shared++;
      const start = shared - /\w{0,24}$/.exec(group[0].slice(Math.max(shared - 24, 0), shared))[0].length;
      for (const name of group) labels.set(name, `${labels.get(name)} ‹${name.slice(start, shared + 20)}›`);
      todo.push(group);
    }
  }
  return names.map((name) => labels.get(name) ?? name);
}

