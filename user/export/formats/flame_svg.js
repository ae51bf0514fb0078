// Zoom, search and keys for the SVG flame graph. Each frame is an inner svg placed in percent.
"use strict";

// The block keeps these names apart from those of the page's scripts, which are checked with them.
{
  const SVG = "http://www.w3.org/2000/svg";
  const KEYS =
    "click or Enter zooms · arrows move · / searches · n and N step through the hits · Esc resets";
  const STYLE = `
    #controls { font: 12px/1.5 monospace; color: #5f6b7c; background: #fff; padding: 6px 1%;
      overflow-wrap: anywhere }
    #controls b { font-size: 15px; color: #1b2330 }
    #controls i { display: inline-block; width: 11px; height: 11px; margin-right: 4px }
    #caveats { color: #c2410c }
    #legend, #tools { display: flex; flex-wrap: wrap; align-items: center; gap: 2px 12px }
    #tools { gap: 4px; padding: 4px 0 }
    #tools * { font: inherit }
    #search { width: 9em; flex: 0 1 22em; min-width: 0 }
    #pointed { color: #1b2330; height: 3em; overflow: hidden }
    .searching .frame:not(.hit) { opacity: 0.35 }
    .hit > rect:first-of-type { stroke: #a21caf; stroke-width: 3 }
    .chosen > rect:first-of-type { stroke: #000; stroke-width: 4 }`;
  // A frame that the keys lead to is zoomed to if it is narrower than this part of the view.
  const LEGIBLE = 0.02;
  const WHOLE = { left: 0, width: 100 };

  /**
   * @typedef {{left: number, width: number}} Span
   * @typedef {Span & {element: Element, y: number, name: string, caller?: Box, callees: Box[]}} Box
   */

  const picture = document.documentElement;
  const header = /** @type {Element} */ (document.getElementById("header"));
  const area = /** @type {Element} */ (document.getElementById("frames"));
  const number = (/** @type {Element} */ element, /** @type {string} */ name) =>
    parseFloat(element.getAttribute(name) ?? "");
  const areaHeight = number(picture, "height") - number(area, "y");

  /** @type {Box[]} */
  const roots = [];
  /** @type {Map<Element | null, Box>} */
  const boxes = new Map();
  /** @type {Box | undefined} */
  let last;
  // Callers come before their callees.
  for (const element of area.children) {
    const y = number(element, "y");
    while (last && last.y >= y) last = last.caller;
    /** @type {Box} */
    const box = {
      element,
      y,
      left: number(element, "x"),
      width: number(element, "width"),
      name: element.lastChild?.textContent?.toLowerCase() ?? "",
      caller: last,
      callees: [],
    };
    (last?.callees ?? roots).push(box);
    boxes.set(element, (last = box));
  }

  /**
   * @param {string} tag
   * @param {object} properties
   * @param {(Node | string)[]} children
   */
  const html = (tag, properties, ...children) => {
    const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
    element.append(...children);
    return Object.assign(element, properties);
  };

  // SVG's text cannot wrap, so the header gives way to one in HTML.
  const [title, subtitle] = header.querySelectorAll("text");
  const legend = Array.from(header.querySelectorAll(".swatch"), (swatch) => {
    const colour = html("i", {});
    colour.style.background = swatch.firstElementChild?.getAttribute("fill") ?? "";
    return html("span", {}, colour, swatch.textContent ?? "");
  });
  const input = /** @type {HTMLInputElement} */ (
    html("input", { id: "search", placeholder: "Search", oninput: () => search() })
  );
  const count = html("span", { id: "count" });
  const pointed = html("div", { id: "pointed" });
  const tools = html(
    "div",
    { id: "tools" },
    input,
    html("button", { id: "previous", onclick: () => step(-1) }, "Previous"),
    html("button", { id: "next", onclick: () => step(1) }, "Next"),
    html("button", { id: "reset", onclick: () => reset() }, "Reset"),
    count,
  );
  const controls = html(
    "div",
    { id: "controls" },
    html("style", {}, STYLE),
    html("b", {}, title.textContent ?? ""),
    html(
      "div",
      {},
      subtitle.firstChild?.textContent ?? "",
      html("span", { id: "caveats" }, subtitle.lastChild?.textContent ?? ""),
    ),
    html("div", { id: "legend" }, ...legend),
    html("div", {}, KEYS),
    tools,
    pointed,
  );
  const panel = document.createElementNS(SVG, "foreignObject");
  input.setAttribute("aria-label", "Search for a function");
  for (const element of [count, pointed]) element.setAttribute("aria-live", "polite");
  panel.setAttribute("width", "100%");
  panel.append(controls);
  picture.append(panel);
  header.setAttribute("display", "none");

  /** @type {Span} */
  let view = WHOLE;
  /** @type {Box | undefined} */
  let chosen;
  /** @type {Box[]} */
  let hits = [];
  let hitShare = 0;

  // The header scrolls away, and the tools beneath it stay.
  const place = () => {
    const { top, height } = controls.getBoundingClientRect();
    const above = tools.getBoundingClientRect().top - top;
    panel.setAttribute("height", `${height}`);
    panel.setAttribute("y", `${Math.max(scrollY - above, 0)}`);
    area.setAttribute("y", `${height}`);
    picture.setAttribute("height", `${height + areaHeight}`);
  };

  /** @param {Span} span */
  const zoom = (span) => {
    if (span.width <= 0) return;
    view = span;
    for (const { element, left, width } of boxes.values()) {
      const from = Math.max((left - view.left) / view.width, 0);
      const to = Math.min((left + width - view.left) / view.width, 1);
      element.setAttribute("x", `${100 * from}%`);
      element.setAttribute("width", `${100 * Math.max(to - from, 0)}%`);
    }
  };

  /** @param {Box | undefined} box */
  const describe = (box) => {
    pointed.textContent = box?.element.firstChild?.textContent ?? "";
  };

  /** @param {Box | undefined} box */
  const choose = (box) => {
    chosen?.element.classList.remove("chosen");
    chosen = box;
    box?.element.classList.add("chosen");
    describe(box);
    const index = box ? hits.indexOf(box) : -1;
    const which = index < 0 ? `${hits.length} found` : `${index + 1} of ${hits.length}`;
    const found = hits.length ? `${which} · ${hitShare.toFixed(1)}% of the width` : "no match";
    count.textContent = input.value.trim() ? found : "";
    place();
  };

  /** @param {Box | undefined} box */
  const goTo = (box) => {
    if (!box) return;
    choose(box);
    const right = Math.min(box.left + box.width, view.left + view.width);
    if (right - Math.max(box.left, view.left) < LEGIBLE * view.width) {
      // A thin frame gets a tenth of the view, in its middle.
      const width = box.width < LEGIBLE * WHOLE.width ? 10 * box.width : WHOLE.width;
      const left = Math.max(box.left + (box.width - width) / 2, 0);
      zoom({ left: Math.min(left, WHOLE.width - width), width });
    }
    const y = number(area, "y") + box.y - scrollY;
    if (y < controls.getBoundingClientRect().bottom || y + 40 > innerHeight)
      scrollBy(0, y - innerHeight / 2);
  };

  const search = () => {
    const wanted = input.value.trim().toLowerCase();
    let counted = 0;
    hits = [];
    hitShare = 0;
    for (const box of boxes.values()) {
      const isHit = wanted !== "" && box.name.includes(wanted);
      box.element.classList.toggle("hit", isHit);
      if (!isHit) continue;
      hits.push(box);
      // A hit beneath another adds no width.
      hitShare += Math.max(box.left + box.width - Math.max(box.left, counted), 0);
      counted = Math.max(counted, box.left + box.width);
    }
    hits.sort((a, b) => b.width - a.width);
    area.classList.toggle("searching", hits.length > 0);
    choose(undefined);
    goTo(hits[0]);
  };

  /** @param {number} by */
  const step = (by) => {
    const index = chosen ? hits.indexOf(chosen) : -1;
    goTo(hits.at(index < 0 ? Math.min(by, 0) : (index + by) % hits.length));
  };

  const reset = () => {
    input.value = "";
    input.blur();
    search();
    zoom(WHOLE);
    scrollTo(0, 0);
  };

  /** @param {number} by */
  const sibling = (by) => {
    const row = chosen?.caller?.callees ?? roots;
    return row[chosen ? row.indexOf(chosen) + by : 0];
  };

  /** @type {Record<string, (event: KeyboardEvent) => void>} */
  const keys = {
    "/": () => {
      input.focus();
      input.select();
    },
    n: () => step(1),
    N: () => step(-1),
    0: reset,
    Escape: reset,
    Enter: () => zoom(chosen ?? WHOLE),
    ArrowUp: () => goTo(chosen ? chosen.caller : roots[0]),
    ArrowDown: () => goTo((chosen?.callees ?? roots)[0]),
    ArrowLeft: () => goTo(sibling(-1)),
    ArrowRight: () => goTo(sibling(1)),
  };
  /** @type {typeof keys} */
  const keysInSearch = {
    Escape: reset,
    Enter: (event) => step(event.shiftKey ? -1 : 1),
    ArrowDown: () => input.blur(),
  };

  const boxAt = (/** @type {Event} */ { target }) =>
    target instanceof Element ? boxes.get(target.closest(".frame")) : undefined;

  document.addEventListener("keydown", (event) => {
    const action = (event.target === input ? keysInSearch : keys)[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    action(event);
  });
  document.addEventListener("click", (event) => {
    if (event.composedPath().includes(panel)) return;
    choose(boxAt(event));
    zoom(chosen ?? WHOLE);
  });
  document.addEventListener("mouseover", (event) => describe(boxAt(event) ?? chosen));
  addEventListener("scroll", place);
  addEventListener("resize", place);
  place();
}
