// Elements, figures and keys. Strings reach the document only as text, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);

/** Unlike `replaceChildren(...children)`, takes more than fit in a call's arguments. */
function fill(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/** Three digits, in the first unit that keeps them under 1000. */
function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

const seconds = (value) => (value ? scaled(value * 1e9, ["ns", "\u00b5s", "ms", "s"]) : "0 s");
const bytes = (value) => scaled(value, ["B", "kB", "MB", "GB", "TB"]);
const count = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const cssPercent = (fraction) => `${100 * fraction}%`;

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.5 ? "<1%" : `${share.toFixed(0)}%`;
}

const MEASURES = {
  time: { label: "time", format: seconds, meaning: "Wall time" },
  cpu_time: { label: "cpu", format: seconds, meaning: "Time on a processor" },
  alloc: { label: "alloc", format: bytes, meaning: "Memory allocated" },
  release: { label: "release", format: bytes, meaning: "Memory released" },
  dups: { label: "dups", format: bytes, meaning: "Copies of large buffers, at least" },
};

/** The first of `items` with the greatest `weigh(item)`. */
function heaviest(items, weigh) {
  let best;
  for (const item of items) if (best === undefined || weigh(item) > weigh(best)) best = item;
  return best;
}

const ranked = (items, weigh) => [...items].sort((a, b) => weigh(b) - weigh(a));

/** `scrollIntoView` would also scroll the notebook that the page is in. */
function scrollWithin(pane, top, height, { centre = false } = {}) {
  const least = top + height - pane.clientHeight;
  const nearest = Math.min(Math.max(pane.scrollTop, least), top);
  pane.scrollTop = centre && nearest !== pane.scrollTop ? (least + top) / 2 : nearest;
}

/** Runs the action for the key, unless the key is a shortcut of the browser or was acted on. */
function onKey(event, actions) {
  const taken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  if (taken || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}
