// The sortable table of functions.
"use strict";

/** @typedef {"name" | "module" | "total" | "self" | "count" | "mean" | "min" | "max"} Column */
/** @type {Column[]} */
const COLUMNS = ["name", "module", "total", "self", "count", "mean", "min", "max"];

/** @param {Row} row @param {Column} column @returns {string | number} */
function cellOf(row, column) {
  if (column === "name" || column === "module") return trace.functions[row.func][column];
  return column === "mean" ? row.sum / row.count : row[column];
}

/** @returns {Column[]} only whole calls have a mean, a shortest and a longest */
function chosenColumns() {
  const hasDurations = choice.sumSource === "calls" && choice.measure === "all" && !choice.foldsRuntime;
  return hasDurations ? COLUMNS : COLUMNS.slice(0, COLUMNS.indexOf("mean"));
}

/** @param {HTMLElement} line @param {Row} row */
function drawFunctionRow(line, row) {
  const { name, module, category } = trace.functions[row.func];
  const nameCell = addElement(line, "td", "", "name");
  addSwatch(nameCell, category);
  nameCell.append(name);
  nameCell.title = name;
  if (row.marks) addElement(nameCell, "span", describeMarks(row.marks, row.func).join(", "), "marks");
  addElement(line, "td", module, "module").title = module;
  for (const column of chosenColumns().slice(2)) {
    const value = Number(cellOf(row, column));
    const text = Number.isNaN(value) ? "" : column === "count" ? NUMBER_FORMAT.format(value) : formatSum(value);
    const cell = addElement(line, "td", text, "number");
    if (column === "total") {
      addElement(cell, "span", signOf(row.marks, chosenGaps()), "sign");
      cell.title = warningsOfSum(row.func, row.marks).filter(Boolean).join("\n");
    }
    if (column === "total" || column === "self")
      cell.style.setProperty("--share", formatShare(column === "total" ? value - row.overhead : value, chosenTree().net[ROOT]));
  }
}

/** @extends {ListView<Row>} @implements {View} */
class TableView extends ListView {
  constructor() {
    super(byId("rows"), "function", drawFunctionRow, (query, row) => query.funcs[row.func] || (row.marks & query.marks) > 0);
    /** @type {Column | undefined} until the reader picks one */ this.pickedColumn = undefined;
    this.isDescending = true;
  }

  /** @returns {Column} The totals of samples put the same few outer frames first in every trace. */
  get sortColumn() {
    const picked = chosenColumns().find((column) => column === this.pickedColumn);
    return picked ?? (choice.sumSource === "samples" && !choice.foldsRuntime ? "self" : "total");
  }

  update() {
    if (!this.catchUp()) return;
    this.items = chosenRows();
    this.selected = this.items.find(({ func }) => func === this.selected?.func);
    byId("columns").replaceChildren();
    for (const column of chosenColumns()) {
      const isText = column === "name" || column === "module";
      const heading = addElement(byId("columns"), "th", "", isText ? column : "number");
      addButton(heading, column === "name" ? "function" : column === "count" ? `${chosenTree().counted}s` : column, () => {
        // Names start from A, numbers from the largest.
        this.isDescending = column === this.sortColumn ? !this.isDescending : !isText;
        this.pickedColumn = column;
        this.sort();
      });
    }
    this.sort();
  }

  sort() {
    const column = this.sortColumn;
    /** @type {(row: Row) => string | number} as in `report`, a total ranks without its overhead */
    const rank = (row) => column === "total" ? row.total - row.overhead : cellOf(row, column) || 0;
    const sign = this.isDescending ? -1 : 1;
    this.items.sort((a, b) => sign * (Number(rank(a) > rank(b)) - Number(rank(a) < rank(b))));
    [...byId("columns").children].forEach((heading, index) => {
      if (COLUMNS[index] !== column) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", this.isDescending ? "descending" : "ascending");
    });
    search.refresh();
  }

  enter() {
    if (this.selected) showFunction(choice.sumSource === "calls" ? "timeline" : "flame", this.selected.func);
  }

  describeSelection() {
    return this.selected && describeRow(this.selected);
  }
}
