// A table that sorts and filters any number of rows, and shows a page of them.

import { button, counted, element, labelled, number } from "./dom.js";

const PAGE = 100;
const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * A column has a `name`, and the `value` of a row that it is sorted by. It may have: `show`, for another look than that
 * value's; `isText`; `descends`, if the best is the largest; a `limit` of "least" or "most", to filter by; and `cells`,
 * which are its columns in a download.
 */
export const column = (name, key, more) => ({ name, value: (row) => row[key], ...more });

export class Table {
  #scope;
  #listed;
  #start = 0;
  #order;
  #ticks = new Set();
  #limits = new Map();
  #words = element("input", { type: "search", oninput: () => this.#list() });
  #tickAll = element("input", { type: "checkbox", ariaLabel: "Tick all rows", onchange: () => this.#tick(this.#listed, this.#tickAll.checked) });
  #count = element("span", { className: "wide count", role: "status" });
  #turners = [button("Previous", () => this.#turn(-PAGE)), button("Next", () => this.#turn(PAGE))];
  #body = element("tbody", { onkeydown: (event) => this.#move(event) });
  /** Gets the rows that pass the filters, in their order. */
  onList = () => {};
  onTick = () => {};

  /** `details` gives what a row opens to, or a promise of it. */
  constructor(columns, rows, details) {
    Object.assign(this, { columns, rows, details });
    const headings = element("tr", {}, element("th", { className: "tick" }, this.#tickAll), ...columns.map((one) => this.#heading(one)));
    const limits = columns.filter(({ limit }) => limit).map((one) => this.#limitField(one));
    this.filters = element("div", { className: "fields" }, labelled("Filter by words", this.#words, "wide"), ...limits);
    this.node = element("div", {},
      element("div", { className: "row pages" }, this.#count, ...this.#turners),
      element("div", {}, element("table", {}, element("thead", {}, headings), this.#body)));
  }

  /** Lists these of its rows. */
  show(scope = this.rows) {
    this.#scope = scope;
    this.#list();
  }

  ticked() {
    return this.rows.filter((row) => this.#ticks.has(row));
  }

  /** Opens a listed row, and gives its button. */
  open(row) {
    const place = this.#listed.indexOf(row);
    if (place < this.#start || place >= this.#start + PAGE) this.#turn(place - (place % PAGE) - this.#start);
    const opener = this.#body.querySelectorAll("tr.hit .opener")[place % PAGE];
    if (opener.ariaExpanded === "false") opener.click();
    return opener;
  }

  #heading(column) {
    const sort = () => {
      const descends = cell.ariaSort ? cell.ariaSort === "ascending" : Boolean(column.descends);
      for (const other of cell.parentNode.children) other.ariaSort = null;
      cell.ariaSort = descends ? "descending" : "ascending";
      this.#order = { column, sign: descends ? -1 : 1 };
      this.#list();
    };
    const cell = element("th", { scope: "col", className: column.isText ? "text" : "" }, button(column.name, sort));
    return cell;
  }

  #limitField(column) {
    const field = element("input", { type: "number", step: "any", oninput: () => this.#list() });
    this.#limits.set(column, field);
    return labelled(`${column.name} at ${column.limit}`, field);
  }

  #list() {
    const words = this.#words.value.toLowerCase().split(/\s+/).filter(Boolean);
    const texts = this.columns.filter(({ isText }) => isText).flatMap((one) => one.cells ?? one);
    const hasWords = (text) => words.every((word) => text.includes(word));
    let rows = words.length ? this.#scope.filter((row) => hasWords(texts.map(({ value }) => value(row)).join("\n").toLowerCase())) : this.#scope;
    for (const [{ value, limit }, { valueAsNumber: bound }] of this.#limits) {
      if (!Number.isNaN(bound)) rows = rows.filter((row) => (limit === "least" ? value(row) >= bound : value(row) <= bound));
    }
    if (this.#order) {
      const { column: { value, isText }, sign } = this.#order;
      const compare = isText ? COLLATOR.compare : (a, b) => a - b;
      rows = rows.map((row) => [value(row), row]).sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row);
    }
    [this.#listed, this.#start] = [rows, 0];
    this.#turn(0);
    this.onList(rows);
  }

  #turn(step) {
    const [start, total] = [this.#start + step, this.#listed.length];
    if (step && (start < 0 || start >= total)) return;
    this.#start = start;
    const end = Math.min(start + PAGE, total);
    this.#body.replaceChildren(...this.#listed.slice(start, end).map((row) => this.#row(row)));
    const rows = total > PAGE ? `Rows ${number(start + 1)} to ${number(end)} of ${number(total)}` : counted(total, "row");
    const filtered = this.#scope.length - total;
    this.#count.textContent = filtered ? `${rows}; the filters hide ${number(filtered)}` : rows;
    // A button that is really disabled would lose the keyboard's focus.
    [start === 0, end === total].forEach((isLast, side) =>
      Object.assign(this.#turners[side], { hidden: total <= PAGE, ariaDisabled: isLast ? "true" : null }));
    this.#showTicks();
    if (step && this.node.getBoundingClientRect().top < 0) this.node.scrollIntoView();
  }

  #row(row) {
    const cells = this.columns.map(({ name, value, show, isText }) => {
      const plain = value(row) ?? "NA";
      const cell = element("td", { className: isText ? "text" : "" }, show?.(row) ?? (typeof plain === "number" ? number(plain) : plain));
      cell.dataset.name = name;
      return cell;
    });
    const tick = element("input", { type: "checkbox", onchange: () => this.#tick([row], tick.checked) });
    tick.ariaLabel = `Tick ${this.columns[0].value(row)}`;
    const node = element("tr", { className: "hit" }, element("td", { className: "tick" }, tick), ...cells);
    if (this.details) {
      const opener = element("button", { type: "button", className: "opener", ariaExpanded: "false" }, ...cells[0].childNodes);
      cells[0].append(opener);
      node.onclick = ({ target }) => void (target.closest(".tick") || this.#toggle(node, opener, row));
    }
    return node;
  }

  async #toggle(node, opener, row) {
    opener.ariaExpanded = String(opener.ariaExpanded === "false");
    if (opener.ariaExpanded === "false") return node.nextSibling.remove();
    const cell = element("td", { colSpan: this.columns.length + 1 }, "Fetching…");
    node.after(element("tr", { className: "details" }, cell));
    cell.replaceChildren(await Promise.resolve(this.details(row)).catch((error) => error.message));
  }

  #tick(rows, isTicked) {
    for (const row of rows) this.#ticks[isTicked ? "add" : "delete"](row);
    this.#showTicks();
    this.onTick();
  }

  #showTicks() {
    this.#body.querySelectorAll(".tick input").forEach((tick, place) => (tick.checked = this.#ticks.has(this.#listed[this.#start + place])));
    const count = this.#ticks.size && this.#listed.filter((row) => this.#ticks.has(row)).length;
    Object.assign(this.#tickAll, { checked: count > 0 && count === this.#listed.length, indeterminate: count > 0 && count < this.#listed.length });
  }

  /** The arrow keys go to the same control of the next row. */
  #move(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !event.target.matches("input, .opener")) return;
    const controls = [...this.#body.querySelectorAll(event.target.matches("input") ? ".tick input" : ".opener")];
    controls[controls.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  }
}
