// The sortable table of functions.
"use strict";

/** Laying out rows is slow, so the table starts with only this many. */
const TABLE_PAGE = 300;

/** @typedef {Exclude<keyof TraceFunction, "hue" | "overhead" | "offCpu" | "isWait" | "isSampled">} Column */
/** @type {Column[]} */
const COLUMNS = ["name", "module", "calls", "total", "self", "mean", "min", "max"];

class FunctionTable {
  /** @param {Trace} trace @param {(func: TraceFunction) => void} onPick */
  constructor(trace, onPick) {
    this.trace = trace;
    this.onPick = onPick;
    /** @type {Column} */ this.sortColumn = "total";
    this.descending = true;
    this.limit = TABLE_PAGE;
    /** @type {boolean[] | undefined} */ this.wanted = undefined;
    // Samples say nothing of how long a call takes.
    this.columns = trace.sampling ? COLUMNS.slice(0, COLUMNS.indexOf("mean")) : COLUMNS;
    /** @type {Partial<Record<Column, string>>} */
    const titles = { name: "function", calls: trace.sampling ? "samples" : "calls" };
    this.headings = this.columns.map((column, index) => {
      const heading = addElement(byId("columns"), "th");
      addElement(heading, "button", titles[column] ?? column);
      heading.addEventListener("click", () => {
        // Names start from A, numbers from the largest.
        this.descending = column === this.sortColumn ? !this.descending : index >= 2;
        this.sortColumn = column;
        this.draw();
      });
      return heading;
    });
    byId("more").addEventListener("click", () => {
      this.limit *= 2;
      this.draw();
    });
  }

  draw() {
    const key = this.sortColumn;
    const sign = this.descending ? -1 : 1;
    const rows = this.trace.functions.filter((row, index) => isSummed(row) && (this.wanted?.[index] ?? true));
    /** @param {TraceFunction} row */
    const rank = (row) => (key === "total" ? row.total - row.overhead : row[key]);
    rows.sort((a, b) => sign * (Number(rank(a) > rank(b)) - Number(rank(a) < rank(b))));
    this.headings.forEach((heading, index) => {
      if (COLUMNS[index] !== this.sortColumn) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    });
    byId("rows").replaceChildren();
    for (const row of rows.slice(0, this.limit)) this.drawRow(row);
    byId("more").hidden = rows.length <= this.limit;
    byId("more").textContent = `Show more (${formatCount(rows.length - this.limit, "function")} left)`;
  }

  /** @param {TraceFunction} row */
  drawRow(row) {
    const line = addElement(byId("rows"), "tr");
    line.addEventListener("click", () => this.onPick(row));
    for (const column of this.columns) {
      const content = row[column];
      const cell = addElement(line, "td");
      if (column === "name") addElement(cell, "i").style.background = functionColor(row);
      if (typeof content === "string") {
        cell.append(content);
        cell.title = content;
        continue;
      }
      cell.append(column === "calls" ? NUMBER_FORMAT.format(content) : formatTime(content));
      if (column === "total" && row.overhead > row.total / 2) {
        cell.append("*");
        cell.title = `mostly tracing overhead (${formatTime(row.overhead)})`;
      }
      if (column === "total" || column === "self") {
        cell.className = "bar";
        const net = column === "total" ? content - row.overhead : content;
        cell.style.setProperty("--share", `${100 * net / (this.trace.flameTotal || 1)}%`);
      }
    }
  }
}
