// What the table of functions and the list of stalls share.
"use strict";

/** Laying out rows is slow, so a list starts with only this many. */
const LIST_PAGE = 200;

/**
 * Rows of which one is selected. A search hides those that it does not find.
 * @template Item
 */
class ListView {
  /**
   * @param {HTMLElement} body @param {string} noun
   * @param {(line: HTMLElement, item: Item) => void} drawRow
   * @param {(query: Query, item: Item) => boolean} matches
   */
  constructor(body, noun, drawRow, matches) {
    this.body = body;
    this.noun = noun;
    this.drawRow = drawRow;
    this.matches = matches;
    /** @type {Item[]} */ this.items = [];
    /** @type {Item[]} */ this.shown = [];
    /** @type {Item | undefined} */ this.selected = undefined;
    this.limit = LIST_PAGE;
    /** @type {string} the choice that it shows */ this.key = "";
    this.onSelect = showSelection;
    const table = /** @type {HTMLElement} */ (body.parentElement);
    this.scroller = /** @type {HTMLElement} */ (table.parentElement);
    this.more = addButton(this.scroller, "", () => {
      this.limit *= 2;
      this.draw();
    });
    this.more.className = "more";
    this.empty = addElement(this.scroller, "p", `No ${noun}s in this range, these threads and this search`, "empty");
  }

  /** @returns {boolean} whether it showed another choice until now */
  catchUp() {
    const isNew = choice.sumKey !== this.key;
    this.key = choice.sumKey;
    return isNew;
  }

  draw() {
    this.body.replaceChildren();
    for (const item of this.shown.slice(0, this.limit)) {
      const line = addElement(this.body, "tr");
      line.setAttribute("aria-selected", String(item === this.selected));
      line.addEventListener("click", () => this.select(item));
      line.addEventListener("dblclick", () => this.enter());
      this.drawRow(line, item);
    }
    this.empty.hidden = this.shown.length > 0;
    this.more.hidden = this.shown.length <= this.limit;
    this.more.textContent = `Show more (${formatCount(this.shown.length - this.limit, this.noun)} left)`;
  }

  /** @param {Item | undefined} item */
  select(item) {
    const index = item === undefined ? -1 : this.shown.indexOf(item);
    this.selected = item;
    if (index >= this.limit) {
      this.limit = index + LIST_PAGE;
      this.draw();
    }
    [...this.body.children].forEach((line, i) => line.setAttribute("aria-selected", String(i === index)));
    this.onSelect();
    this.body.children[index]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Query | undefined} query @returns {number} */
  find(query) {
    this.shown = query ? this.items.filter((item) => this.matches(query, item)) : this.items;
    this.draw();
    return this.shown.length;
  }

  firstHit() {
    return 0;
  }

  /** @param {number} hit */
  showHit(hit) {
    this.select(this.shown[hit]);
  }

  /** @param {number} _across @param {number} down */
  move(_across, down) {
    const index = this.selected === undefined ? -1 : this.shown.indexOf(this.selected);
    if (down) this.showHit(clamp(index + down, 0, this.shown.length - 1));
  }

  enter() {}

  deselect() {
    this.select(undefined);
  }

  reset() {
    this.selected = undefined;
    this.key = "";
    this.scroller.scrollTop = 0;
  }
}
