// Uses the page through a WebDriver session, with a real pointer and real keys.
"use strict";

const http = require("http");
const { pathToFileURL } = require("url");

/** @type {Record<string, string | undefined>} */
const KEY_CODES = {
  Tab: "\uE004", Enter: "\uE006", Shift: "\uE008", Control: "\uE009", Escape: "\uE00C", Space: "\uE00D",
  Left: "\uE012", Up: "\uE013", Right: "\uE014", Down: "\uE015",
};
const PATIENCE_MS = 100000;
const DOWN = { type: "pointerDown", button: 0 };
const UP = { type: "pointerUp", button: 0 };

/** In a chart, in pixels. */
const LAYOUT = { ruler: 22, row: 20, margin: 12 };

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Record<string, (page: Browser) => Promise<void>>} Scenarios */

/** @param {Point} point */
function moveTo({ x, y }) {
  return { type: "pointerMove", duration: 0, x: Math.round(x), y: Math.round(y) };
}

class Browser {
  /** @param {string} name @param {string} url of the session */
  constructor(name, url) {
    this.name = name;
    this.url = url;
    this.width = 0;
    this.hasPage = false;
  }

  /** @param {string} path @param {object} [body] @returns {Promise<any>} */
  request(path, body) {
    return new Promise((resolve, reject) => {
      const options = { method: body ? "POST" : "GET", headers: { "Content-Type": "application/json" } };
      http.request(this.url + path, options, async (reply) => {
        let text = "";
        for await (const chunk of reply.setEncoding("utf8")) text += chunk;
        if (reply.statusCode === 200) resolve(JSON.parse(text).value);
        else reject(new Error(`${path}: ${text}`));
      }).on("error", reject).end(body && JSON.stringify(body));
    });
  }

  /**
   * Runs a function in the page, once that has drawn what came before.
   * @template {unknown[]} Arguments, Result
   * @param {(...values: Arguments) => Result} action @param {Arguments} values
   * @returns {Promise<Awaited<Result>>}
   */
  run(action, ...values) {
    const script = `const values = arguments;
      return new Promise(requestAnimationFrame).then(() => (${action})(...values))`;
    return this.request("/execute/sync", { script, args: values });
  }

  /**
   * @template {unknown[]} Arguments, Result
   * @param {(...values: Arguments) => Result} action @param {Arguments} values
   * @returns {Promise<Result>}
   */
  runAtOnce(action, ...values) {
    return this.request("/execute/sync", { script: `return (${action})(...arguments)`, args: values });
  }

  /** @param {number} width @param {number} [height] of the window */
  async resize(width, height = width < 800 ? 900 : 720) {
    this.width = width;
    await this.until(`${width} px wide`, async () => {
      if (await this.runAtOnce(() => innerWidth) === width) return true;
      await this.request("/window/rect", { width, height });
      return false;
    });
  }

  /** @param {string} what @param {() => Promise<boolean>} holds */
  async until(what, holds) {
    for (const deadline = Date.now() + PATIENCE_MS; !await holds();) {
      if (Date.now() > deadline) throw new Error(`the page never became ${what}`);
    }
  }

  /** @param {string} file @param {string} [tab] */
  async open(file, tab) {
    await this.checkErrors();
    // A new query makes it a new page, where a new fragment alone would not.
    const query = `?${process.hrtime.bigint()}`;
    await this.request("/url", { url: `${pathToFileURL(file)}${query}${tab ? `#${tab}` : ""}` });
    /** @type {(wanted: string) => boolean} */
    const watchErrors = (wanted) => {
      if (location.search !== wanted || document.readyState !== "complete") return false;
      // The last thing that the script does is to show a tab.
      if (!document.querySelector("section:not([hidden])")) throw new Error("the page did not start");
      addEventListener("error", ({ message }) => { document.body.dataset.error = message; });
      return true;
    };
    // Firefox can answer while it still shows the page before, which will draw no further frame.
    await this.until("loaded", () => this.runAtOnce(watchErrors, query).catch((error) => {
      if (!error.message.includes("Document was unloaded")) throw error;
      return false;
    }));
    this.hasPage = true;
  }

  async checkErrors() {
    const error = this.hasPage && await this.runAtOnce(() => document.body.dataset.error);
    if (error) throw new Error(`the page threw ${error}`);
  }

  /** @param {string} selector @returns {Promise<string[]>} of each visible match, with its parts between bars */
  texts(selector) {
    return this.run((all) => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(all))]
      .filter((element) => element.getClientRects().length)
      .map(({ innerText }) => innerText.trim().replace(/\s*[\t\n]\s*/g, "|")), selector);
  }

  /** @param {string} selector @returns {Promise<string>} */
  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /**
   * It fails if something else covers the place.
   * @param {string} selector @param {number} [share] of its width @returns {Promise<Point>}
   */
  pointIn(selector, share = 0.5) {
    return this.run((wanted, across) => {
      const element = /** @type {HTMLElement} */ (document.querySelector(wanted));
      element.scrollIntoView({ block: "nearest" });
      const box = element.getBoundingClientRect();
      const point = { x: box.x + box.width * across, y: box.y + box.height / 2 };
      if (!element.contains(document.elementFromPoint(point.x, point.y))) throw new Error(`${wanted} is not in sight`);
      return point;
    }, selector, share);
  }

  /**
   * A place in the chart that is shown, which it scrolls to.
   * @param {number} row from 0, with the headings @param {number} share of the visible axis
   * @returns {Promise<Point>}
   */
  pointAt(row, share) {
    return this.run((index, across, layout) => {
      const scroller = /** @type {HTMLElement} */ (document.querySelector(".chart:not([hidden])"));
      const { x, y } = scroller.getBoundingClientRect();
      const middle = layout.ruler + (index + 0.5) * layout.row;
      scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, middle + layout.row - scroller.clientHeight), index * layout.row);
      return { x: x + layout.margin + across * (scroller.clientWidth - 2 * layout.margin), y: y + middle - scroller.scrollTop };
    }, row, share, LAYOUT);
  }

  /** @param {object[]} actions */
  usePointer(...actions) {
    return this.request("/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  /** @param {string | Point} target */
  async click(target) {
    const point = typeof target === "string" ? await this.pointIn(target) : target;
    await this.usePointer(moveTo(point), DOWN, UP);
  }

  /**
   * On a busy machine two real clicks can lie too far apart to count as one, so the second is made up.
   * @param {Point} point
   */
  async doubleClick(point) {
    await this.click(point);
    await this.run(({ x, y }) => {
      document.elementFromPoint(x, y)?.dispatchEvent(new MouseEvent("dblclick", { clientX: x, clientY: y, bubbles: true }));
    }, point);
  }

  /** @param {Point} from @param {Point} to */
  drag(from, to) {
    return this.usePointer(moveTo(from), DOWN, moveTo(to), UP);
  }

  /** @param {Point} point @param {number} deltaY */
  async wheel(point, deltaY) {
    const { x, y } = moveTo(point);
    // A browser may deliver the event after the action has returned.
    await this.run(() => addEventListener("wheel", () => { document.body.dataset.wheeled = "yes"; }, { once: true }));
    await this.request("/actions", { actions: [{ type: "wheel", id: "wheel", actions: [{ type: "scroll", x, y, deltaX: 0, deltaY }] }] });
    await this.run(async () => {
      while (!document.body.dataset.wheeled) await new Promise(requestAnimationFrame);
      delete document.body.dataset.wheeled;
    });
  }

  /** @param {Point} point @returns {Promise<string>} the tooltip */
  async hover(point) {
    await this.usePointer(moveTo(point));
    return this.text("#tooltip");
  }

  /** @param {number} row @param {number} share @returns {Promise<string>} the tooltip */
  async tooltipAt(row, share) {
    return this.hover(await this.pointAt(row, share));
  }

  /** @param {string[]} words each a key's name, a chord such as "Shift+Enter", or text to type */
  press(...words) {
    const actions = words.flatMap((word) => {
      const names = word.split("+");
      const chords = KEY_CODES[names[0]] ? [names.map((name) => KEY_CODES[name] ?? name)] : [...word].map((letter) => [letter]);
      return chords.flatMap((keys) => [
        ...keys.map((value) => ({ type: "keyDown", value })), ...keys.reverse().map((value) => ({ type: "keyUp", value })),
      ]);
    });
    return this.request("/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  /** @param {number} row @param {number} share @returns {Promise<string>} the name in the tooltip */
  async nameAt(row, share) {
    await this.usePointer(moveTo(await this.pointAt(row, share)));
    return this.text("#tooltip b");
  }

  /** @param {string} selector @returns {Promise<boolean>} without scrolling */
  isInSight(selector) {
    return this.run((wanted) => {
      const element = /** @type {HTMLElement} */ (document.querySelector(wanted));
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }, selector);
  }

  /** @param {number} row @returns {Promise<boolean>} without scrolling */
  isRowInView(row) {
    return this.run((index, layout) => {
      const { scrollTop, clientHeight } = /** @type {HTMLElement} */ (document.querySelector(".chart:not([hidden])"));
      return scrollTop <= index * layout.row && layout.ruler + (index + 1) * layout.row <= scrollTop + clientHeight;
    }, row, LAYOUT);
  }

  /**
   * The colours that are painted in the chart, by their names in style.css and without their shades.
   * @param {[row: number, share: number, down?: number][]} places `down` is from the row's top
   * @returns {Promise<string[]>}
   */
  async colorsAt(...places) {
    const names = [];
    for (const [row, share, down = 2] of places) {
      const { x, y } = await this.pointAt(row, share);
      // The chart draws in the frame after a scroll.
      await this.run(() => {});
      names.push(await this.run((left, top) => {
        const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector(".chart:not([hidden]) canvas"));
        const box = canvas.getBoundingClientRect();
        const pixel = [...canvas.getContext("2d")?.getImageData(left - box.x, top - box.y, 1, 1).data ?? []];
        const hex = `#${pixel.slice(0, 3).map((value) => value.toString(16).padStart(2, "0")).join("")}`;
        const rules = document.querySelector("style")?.textContent?.replaceAll("#fff;", "#ffffff;");
        return new RegExp(`--([a-z]+)(-\\d)?: ${hex};`).exec(rules ?? "")?.[1] ?? hex;
      }, x, y - LAYOUT.row / 2 + down));
    }
    return names;
  }

  /** @returns {Promise<string[]>} the name, total, self time and count in each row of the table */
  rows() {
    return this.run(() => [...document.querySelectorAll("#rows tr")].map(({ children }) =>
      [children[0].getAttribute("title"), ...[2, 3, 4].map((i) => children[i].textContent)].join(" ")));
  }

  /** @returns {Promise<string[]>} */
  range() {
    return this.run(() => [.../** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("#range input"))].map(({ value }) => value));
  }

  /** @param {string} from @param {string} to */
  typeRange(from, to) {
    return this.press("r", from, "Tab", to, "Enter", "Escape");
  }

  /** @param {string} text @returns {Promise<string>} what is said of the first hit */
  async find(text) {
    await this.press("/", text, "Escape");
    return this.text("#selection .about");
  }

  /** @returns {Promise<Buffer>} a PNG */
  async screenshot() {
    await this.run(() => new Promise(requestAnimationFrame));
    return Buffer.from(await this.request("/screenshot"), "base64");
  }
}

module.exports = { Browser };
