// The flame graph of a scope, callers on top. Only the rows in sight are in the document.

const ROW_HEIGHT = 22; // pixels
const NARROWEST = 1 / 1000; // of the graph's width

/** A number in [0, 1) that stays with a name, so that a function keeps its shade. */
function shade(name) {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 1009;
  return (hash * 0.618) % 1;
}

/** Rows of boxes, each row from left to right. A box is a block and where it goes. */
function layOutFlame(scope, measure) {
  const whole = scope.total(measure);
  const rows = [];
  for (let above = [{ block: scope.top, left: 0 }]; above.length; above = rows.at(-1)) {
    const row = [];
    for (const parent of above) {
      const blocks = [...(parent.block.children?.values() ?? [])];
      const boxes = blocks.map((block) => ({ block, width: block.total(measure) / whole }));
      let left = parent.left;
      for (const box of ranked(boxes.filter(({ width }) => width >= NARROWEST), (b) => b.width)) {
        row.push(Object.assign(box, { parent, left, depth: rows.length }));
        left += box.width;
      }
    }
    rows.push(row);
  }
  return rows.slice(0, -1);
}

class FlameView {
  #pane = byId("flame");
  #rows = [];
  #mostRows = 3;
  #cursor = null; // a box
  #marked = null; // a function
  #scope;
  #measure;
  #actions;

  /** `actions` are `enter(block)` and `pointed(function or null)`. */
  constructor(actions) {
    this.#actions = actions;
    this.#pane.onscroll = () => this.#draw();
    this.#pane.onkeydown = (event) => this.#onKey(event);
    this.#pane.onmouseleave = () => this.#leave();
    new ResizeObserver(() => this.#draw()).observe(this.#pane);
  }

  show(scope, measure) {
    this.#scope = scope;
    this.#measure = measure;
    this.#rows = layOutFlame(scope, measure);
    this.#cursor = this.#rows[0]?.[0];
    byId("blocks").className = measure;
    byId("blocks").style.height = `${Math.max(this.#rows.length, 1) * ROW_HEIGHT}px`;
    // It never shrinks, or zooming in would move the graph from under the pointer.
    this.#mostRows = Math.max(this.#mostRows, this.#rows.length);
    this.#pane.style.height = `${this.#mostRows * ROW_HEIGHT}px`;
    this.#pane.scrollTop = 0;
    this.#leave();
    this.#draw();
  }

  /** Marks the blocks of a function. */
  mark(marked) {
    this.#marked = marked;
    this.#draw();
  }

  #draw() {
    const first = Math.floor(this.#pane.scrollTop / ROW_HEIGHT);
    const inSight = this.#rows.slice(first, first + 2 + this.#pane.clientHeight / ROW_HEIGHT);
    fill(byId("blocks"), inSight.flat().map((box) => this.#box(box)));
    if (this.#scope && !this.#rows.length) {
      const none = this.#scope.total(this.#measure) ? "Nothing wide enough to draw" : "None here";
      byId("blocks").append(element("p", {}, none));
    }
  }

  #box(box) {
    const { block } = box;
    const figure = span("figure", MEASURES[this.#measure].format(block.total(this.#measure)));
    const made = element("div", { className: "block" }, span("name", block.function.name), figure);
    made.setAttribute("role", "option");
    made.setAttribute("aria-selected", box === this.#cursor);
    if (box === this.#cursor) made.id = "flame-cursor";
    made.classList.toggle("library", block.function.library);
    made.classList.toggle("marked", block.function === this.#marked);
    made.style.setProperty("--shade", shade(block.function.name));
    made.style.top = `${box.depth * ROW_HEIGHT}px`;
    made.style.left = cssPercent(box.left);
    made.style.width = cssPercent(box.width);
    made.onclick = () => this.#actions.enter(block);
    made.onmouseenter = (event) => this.#point(block, event.clientX, made);
    made.onmouseleave = () => this.#leave();
    return made;
  }

  #point(block, x, box) {
    const figures = measures.flatMap((measure) => {
      const total = block.total(measure);
      if (!total) return [];
      return [
        element("dt", { className: measure }, MEASURES[measure].label),
        element("dd", {}, MEASURES[measure].format(total)),
        element("dd", { className: "share" }, percent(total, this.#scope.total(measure))),
      ];
    });
    const calls = sum(nodes.calls, block.nodes);
    const tip = byId("tip");
    fill(tip, [
      element("strong", {}, block.function.name),
      span("place", place(block.function), calls ? `, ${counted(calls, "call")}` : ""),
      element("dl", {}, ...figures),
    ]);
    tip.hidden = false;
    tip.style.left = `${Math.max(0, Math.min(x, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${Math.max(0, box.getBoundingClientRect().top - tip.offsetHeight - 6)}px`;
    this.#actions.pointed(block.function);
  }

  #leave() {
    byId("tip").hidden = true;
    this.#actions.pointed(null);
  }

  #moveTo(box) {
    this.#cursor = box;
    scrollWithin(this.#pane, box.depth * ROW_HEIGHT, ROW_HEIGHT);
    this.#draw();
    this.#actions.pointed(box.block.function);
  }

  #onKey(event) {
    const box = this.#cursor;
    if (!box) return;
    const row = this.#rows[box.depth];
    const move = (to) => () => this.#moveTo(to ?? box);
    onKey(event, {
      ArrowUp: move(box.depth ? box.parent : null),
      ArrowDown: move(this.#rows[box.depth + 1]?.find(({ parent }) => parent === box)),
      ArrowLeft: move(row[row.indexOf(box) - 1]),
      ArrowRight: move(row[row.indexOf(box) + 1]),
      Enter: () => this.#actions.enter(box.block),
    });
  }
}
