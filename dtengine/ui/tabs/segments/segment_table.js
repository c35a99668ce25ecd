// A table that is sorted by a click on a heading, and reports the row that is chosen. A cell is
// [what it is sorted by, its text, a second line]. All text is set as text.

const N_LABELS = 2; // the number and the rule

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A line does not break beside a comparison's sign.
const keepTogether = (text) => text.replace(/ ([<>≤≥=]) /g, "\u00a0$1\u00a0");

class SegmentTable {
  constructor(frame) {
    this.frame = frame;
  }

  update(data, send) {
    this.send = send;
    const content = JSON.stringify([data.groups, data.rows, data.leaves]);
    if (content !== this.content) this.build(data);
    this.content = content;
    const marked = new Set(data.marked);
    for (const row of this.rows) row.ariaSelected = marked.has(row.leaf);
    if (`${data.marked}` !== this.marked) this.reveal();
    this.marked = `${data.marked}`;
  }

  build({ groups, rows, leaves }) {
    const headings = groups.map(([name, columns]) => make("th", { colSpan: columns.length, className: "first group" }, name));
    const columns = groups.flatMap(([, each]) => each.map(([name, hint], at) => ({ name, hint, isFirst: at === 0 })));
    const styleOf = (column) => {
      const isText = typeof rows[0][column][0] === "string";
      return `${columns[column].isFirst ? "first" : ""} ${isText ? "words" : ""} ${column === 1 ? "rule" : ""}`;
    };
    if (columns.length !== this.heads?.length) this.order = null;
    this.heads = columns.map(({ name, hint }, column) => {
      const button = make("button", { title: hint, onclick: () => this.sortBy(column) }, name);
      return make("th", { scope: "col", className: styleOf(column) }, button);
    });
    this.rows = rows.map((cells, at) => {
      const choose = () => this.send("clicked", leaves[at]);
      const shown = cells.map(([, text, below], column) =>
        make("td", { className: styleOf(column), translate: column >= N_LABELS }, keepTogether(text), make("small", {}, below)));
      const onkeydown = (event) => this.press(event, choose);
      return make("tr", { cellsGiven: cells, leaf: leaves[at], tabIndex: -1, onclick: choose, onkeydown }, ...shown);
    });
    this.head = make("thead", {}, make("tr", {}, ...headings), make("tr", {}, ...this.heads));
    this.body = make("tbody");
    this.frame.replaceChildren(make("table", { role: "grid" }, this.head, this.body));
    this.marked = null;
    this.arrange();
  }

  // Down, up, and back to the ranking.
  sortBy(column) {
    const isSame = this.order?.column === column;
    this.order = !isSame ? { column, sign: -1 } : this.order.sign < 0 ? { column, sign: 1 } : null;
    this.arrange();
    this.frame.scrollTop = 0;
  }

  arrange() {
    const { column, sign } = this.order ?? {};
    const compare = (first, second) => {
      const [a, b] = [first.cellsGiven[column][0], second.cellsGiven[column][0]];
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "string" ? a.localeCompare(b) : a - b);
    };
    this.body.replaceChildren(...(this.order ? [...this.rows].sort(compare) : this.rows));
    this.heads.forEach((head, at) => (head.ariaSort = at !== column ? null : sign < 0 ? "descending" : "ascending"));
    this.enterAt(this.body.firstChild);
  }

  // Tab stops at one row, and the arrows move among them.
  enterAt(row) {
    this.rows.forEach((each) => (each.tabIndex = each === row ? 0 : -1));
  }

  press(event, choose) {
    const row = event.currentTarget;
    const next = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
    if (next) {
      this.enterAt(next);
      next.focus({ preventScroll: true });
      this.scrollTo(next);
    } else if (event.key === "Enter" || event.key === " ") choose();
    else return;
    event.preventDefault();
  }

  reveal() {
    const row = this.body.querySelector("[aria-selected=true]");
    if (!row) return;
    this.enterAt(row);
    this.scrollTo(row);
  }

  // Only the table scrolls: scrollIntoView would move the page from under the pointer.
  scrollTo(row) {
    const { frame } = this;
    const highest = row.offsetTop + row.offsetHeight - frame.clientHeight;
    frame.scrollTop = Math.min(Math.max(frame.scrollTop, highest), row.offsetTop - this.head.offsetHeight);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector(".frame");
  frame.table ??= new SegmentTable(frame);
  frame.table.update(data, setTriggerValue);
}
