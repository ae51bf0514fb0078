// The search box. It steps through the hits in the view that is shown.
"use strict";

class Search {
  constructor() {
    this.box = inputById("search");
    this.count = 0;
    /** The hit that was last gone to, or -1. */
    this.current = -1;
    this.box.addEventListener("input", () => {
      this.refresh();
      this.step(1);
    });
    this.box.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    });
    byId("previous").addEventListener("click", () => this.step(-1));
    byId("next").addEventListener("click", () => this.step(1));
  }

  get text() {
    return this.box.value.trim();
  }

  /** Finds the hits again, after the text or the view has changed. */
  refresh() {
    const count = currentView().find(this.text ? new Query(this.text) : undefined);
    this.count = this.text ? count : 0;
    this.current = -1;
    this.showStatus();
  }

  /** @param {number} step */
  step(step) {
    if (!this.count) return;
    this.current = this.current < 0 ? currentView().firstHit() : (this.current + step + this.count) % this.count;
    currentView().showHit(this.current);
    this.showStatus();
  }

  clear() {
    this.box.value = "";
    this.refresh();
  }

  showStatus() {
    byId("matches").textContent = !this.text ? ""
      : this.current < 0 ? formatCount(this.count, "hit")
        : `${NUMBER_FORMAT.format(this.current + 1)} of ${NUMBER_FORMAT.format(this.count)}`;
    for (const id of ["previous", "next"]) byId(id).toggleAttribute("disabled", !this.count);
  }
}
