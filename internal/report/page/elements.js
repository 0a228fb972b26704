'use strict';

const byID = (id) => document.getElementById(id);

// Names reach the page only through append and setAttribute, so they stay text.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

const span = (...children) => element('span', {}, ...children);

const usualNumber = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const smallNumber = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });

// Only a count of nothing shows as 0. A sum of fractions is good to a millionth.
function count(n) {
  const exact = Math.round(n * 1e6) / 1e6 + 0;
  return (Math.abs(exact) < 1 ? smallNumber : usualNumber).format(exact);
}

const signed = (n) => (n >= 5e-7 ? '+' : '') + count(n);

function percentOf(n, whole) {
  const share = whole ? 100 * n / whole : 0;
  if (share !== 0 && Math.abs(share) < 0.05) return share > 0 ? '<0.1%' : '>-0.1%';
  return `${share.toFixed(1)}%`;
}

// setTabStop makes one element the only stop of Tab in a panel. The arrow keys reach the others.
function setTabStop(panel, stop) {
  for (const other of panel.querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
  if (stop) stop.tabIndex = 0;
}

