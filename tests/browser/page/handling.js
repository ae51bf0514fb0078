// The pointer, the keyboard and the layout.
"use strict";

const { deepStrictEqual: same, ok } = require("assert");

/** @returns {string[]} in the page: what is cut off, overlaps or lies outside the window */
function findCutParts() {
  const problems = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  if (document.documentElement.scrollHeight > innerHeight) problems.push("the page scrolls down");
  const selector = ".number, .share, #amount, #summary, #matches, nav button, #controls button, input, #colors li";
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))) {
    const box = element.getBoundingClientRect();
    const text = document.createRange();
    text.selectNodeContents(element);
    const inner = text.getBoundingClientRect();
    const spills = inner.width > 0 && (inner.left < box.left - 1 || inner.right > box.right + 1);
    const scroller = element.closest("#stall-list, section") ?? document.documentElement;
    const edge = scroller.getBoundingClientRect().left + scroller.clientLeft + scroller.clientWidth;
    if (box.width && (spills || box.left < 0 || box.right > edge + 1 || element.scrollWidth > element.clientWidth + 1))
      problems.push(element.outerHTML);
  }
  if ((document.querySelector("main")?.clientHeight ?? 0) < innerHeight / 4) problems.push("the view has no room");
  return problems;
}

/** @type {import("./browser").Scenarios} */
module.exports = {
  async zoom(page) {
    await page.open("small.html", "timeline");
    const point = await page.pointAt(3, 0.15);
    same((await page.hover(point)).split(" ")[0], "parse");
    // The pointer rests, and the tooltip tells of what has come beneath it.
    await page.press("www");
    await page.run(() => {});
    same(await page.text("#tooltip b"), "work");
    await page.press("0");
    await page.wheel(point, -1000);
    same(await page.text("#tooltip b"), "parse");
    same(await page.nameAt(3, 0.8), "parse");

    await page.click("#reset");
    await page.doubleClick(await page.pointAt(4, 0.53));
    same(await page.range(), ["500.000 µs", "560.000 µs"]);
    await page.drag(await page.pointAt(2, 0.1), await page.pointAt(2, 0.7));
    same([await page.nameAt(4, 0.3), await page.nameAt(4, 0.9)], ["", "step"]);
  },

  async reset(page) {
    await page.open("needles.html", "timeline");
    await page.press("/", "f59", "Escape", "Enter", "2", "www", "1");
    same(await page.isRowInView(0), false);
    await page.click("#reset");
    same([await page.range(), await page.isRowInView(0), await page.text("#selection")], [["0", "4.000 s"], true, ""]);

    await page.open("small.html", "timeline");
    await page.click(await page.pointAt(0, 0.5));
    same(await page.nameAt(2, 0.5), "worker [101]");
    await page.press("t", "Tab", "Tab", "Space", "Escape", "2", "www");
    same(await page.text("#threads"), "worker [101]");
    await page.click("#reset");
    same([await page.text("#threads"), await page.nameAt(0, 0.02), await page.nameAt(0, 0.98)], ["All threads", "main", "work"]);
    await page.click("#tab-timeline");
    same(await page.nameAt(2, 0.5), "main");
  },

  async keyboard(page) {
    await page.open("service.html");
    await page.press("Down", "Enter");
    same([await page.text("[role=tab][aria-selected=true]"), await page.range()], ["Timeline", ["20.000 ms", "50.000 ms"]]);
    await page.press("0", "Down", "Down", "Down", "Down", "Down", "Left");
    same(await page.text("#selection b"), "~ hash /srv/app.js:13");
    await page.press("Enter", "d");
    same(await page.range(), ["23.000 ms", "53.000 ms"]);
    await page.press("0", "3", "b", "f", "i", "Down", "Right");
    same(await page.texts("#controls [aria-pressed=true], #selection b"), ["Blocked", "Invert", "pipe_read"]);
    await page.press("4", "Down", "Down", "Enter");
    same(await page.texts("[role=tab][aria-selected=true], #selection b"), ["Flame graph", "pipe_read"]);
    await page.press("Escape", "?");
    same(await page.texts("#selection"), []);
    same((await page.texts("#key-list kbd")).join(" "), "1 2 3 4 ← → ↑ ↓ Enter W S A D R T C B F I / N P Esc 0 ?");
    await page.press("Escape");
    same(await page.texts("#keys"), []);
    // Tab reaches the buttons that have no key, such as the headings that sort.
    await page.press("4", "Tab", "Enter");
    same(await page.text("th[aria-sort]"), "Function");
  },

  async layout(page) {
    await page.open("wide.html", "functions");
    same(await page.text("#rows tr:first-child td:nth-child(3)"), "98765.432 s!");
    same(await page.run(findCutParts), []);
    ok(await page.run(() => (document.querySelector("#rows .name")?.clientWidth ?? 0) >= 200));
    await page.typeRange("98765.4311s", "98765.4312s");
    same(await page.run(findCutParts), []);
    await page.open("service.html");
    for (const keys of [["1"], ["2", "/", "app", "Escape"], ["3", "n"], ["4", "n"]]) {
      await page.press(...keys);
      same(await page.run(findCutParts), []);
    }
  },

  async awkwardText(page) {
    const [title, ...names] = require("fs").readFileSync("expected", "utf8").trimEnd().split("\n");
    await page.open("awkward.html", "functions");
    same(await page.run(() => document.title), `${title} · bputrace`);
    same(await page.texts("#rows .name"), names);
    same((await page.find("broken")).split(" app|")[0], names[1]);
    await page.press("1");
    same([await page.nameAt(0, 0.5), await page.nameAt(2, 0.18)], ['"</script>\\x1b [100]', names[1]]);
    same(await page.run(() => document.scripts.length), 2);
  },
};
