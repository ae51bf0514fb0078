// Draws one frame of a chart. That takes time in proportion to the pixels on screen, not to the boxes.
"use strict";

/** Neighbours of one category differ a little in shade, by their names. */
const SHADES = 3;
const FUNCTION_COLORS = trace.functions.map(({ name, category }) => {
  const shade = [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0) % SHADES;
  return shade && ["own", "library", "runtime", "kernel"].includes(category) ? `${category}-${shade}` : category;
});

/**
 * The round values on an axis that have room for a label.
 * @param {number} from @param {number} to @param {number} pixels @returns {{step: number, ticks: number[]}}
 */
function findTicks(from, to, pixels) {
  const least = (to - from) / Math.max(pixels, 1) * 90;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const first = Math.ceil(from / step);
  return { step, ticks: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step) };
}

class Painter {
  /** @param {Chart} chart */
  constructor(chart) {
    this.chart = chart;
    this.width = chart.scroller.clientWidth;
    this.height = chart.scroller.clientHeight;
    this.perPixel = chart.perPixel;
    this.left = chart.valueAt(0);
    this.right = chart.valueAt(this.width);
    this.pen = preparePen(chart.canvas, this.width, this.height);
    this.charWidth = this.pen.measureText("m").width;
    this.color = "";
  }

  /** @param {string} color */
  use(color) {
    if (color !== this.color) this.pen.fillStyle = themeColor(this.color = color);
  }

  /** @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
  fill(color, x, y, width, height) {
    this.use(color);
    this.pen.fillRect(x, y, width, height);
  }

  /** @param {string} color @param {string} text @param {number} x @param {number} y the top of its row */
  write(color, text, x, y) {
    this.use(color);
    this.pen.fillText(text, x, y + ROW_HEIGHT / 2);
  }

  /** @param {number} value @returns {number} */
  xOf(value) {
    return Math.round(clamp((value - this.left) / this.perPixel, -4, this.width + 4));
  }

  paint() {
    const { chart, width, height } = this;
    const ticks = this.ticks();
    this.fill("paper", 0, 0, width, height);
    for (const [x] of ticks) this.fill("panel", x, 0, 1, height);
    for (let i = Math.max(Math.floor(chart.scroller.scrollTop / ROW_HEIGHT), 0); i < chart.rows.length; i++) {
      const row = chart.rows[i];
      const y = chart.yOf(i);
      if (y > height) break;
      if (row instanceof Group) this.paintHeading(row, y);
      else if (row instanceof Lane) this.paintLane(row, y);
      else if (row) this.paintActivity(row, y);
    }
    if (!chart.rows.some(Boolean)) this.write("faint", "Nothing in this range and these threads", MARGIN, RULER_HEIGHT + 8);
    this.fill("paper", 0, 0, width, RULER_HEIGHT);
    for (const [x, label] of ticks) {
      this.fill("line", x, 6, 1, RULER_HEIGHT - 6);
      if (x + 5 + label.length * this.charWidth <= width) this.write("faint", label, x + 5, 2);
    }
  }

  /** @returns {[x: number, label: string][]} */
  ticks() {
    const { from, to, high } = this.chart.axis;
    if (this.chart.ruler === "share") {
      const { step, ticks } = findTicks(100 * from / high, 100 * to / high, this.width);
      const decimals = Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0);
      return ticks.map((tick) => [this.xOf(tick * high / 100), `${tick.toFixed(decimals)}%`]);
    }
    const { step, ticks } = findTicks(from, to, Math.min(this.width, (to - from) * 90));
    return ticks.map((tick) => [this.xOf(tick), formatTime(tick, step)]);
  }

  /** @param {Group} group @param {number} y */
  paintHeading(group, y) {
    const name = `${group.isCollapsed ? "▸" : "▾"} ${group.name}`;
    let room = (this.width - 2 * MARGIN) / this.charWidth - name.length;
    const parts = group.detail.split(" · ").filter((part) => (room -= part.length + 3) >= 0);
    this.fill("panel", 0, y, this.width, ROW_HEIGHT - 1);
    this.write("ink", name, MARGIN, y);
    this.write("faint", parts.join(" · "), MARGIN + (name.length + 2) * this.charWidth, y);
    if (group === this.chart.selected) this.outline(1, y, this.width - 2);
  }

  /** @param {Activity} activity @param {number} y */
  paintActivity(activity, y) {
    drawActivity(this.pen, [activity], { x: 0, y: y + 1, width: this.width, height: ROW_HEIGHT - 4 }, this.left, this.right);
    this.color = "";
  }

  /** @param {number} x @param {number} y @param {number} width */
  outline(x, y, width) {
    this.pen.strokeStyle = themeColor("ink");
    this.pen.lineWidth = 2;
    this.pen.strokeRect(x, y, width, ROW_HEIGHT - 1);
  }

  /** @param {Lane} lane @param {number} y */
  paintLane(lane, y) {
    const { starts, ends } = lane;
    const narrow = MIN_BOX * this.perPixel;
    /** @type {{color: string, left: number, right: number}} thin boxes of one colour that are yet to be drawn */
    let run = { color: "", left: 0, right: 0 };
    const finishRun = () => run.color && this.fill(run.color, run.left, y, run.right - run.left, ROW_HEIGHT - 1);

    for (let i = firstAtLeast(ends, this.left), next = 0; starts[i] <= this.right; i = next) {
      next = i + 1;
      if (ends[i] - starts[i] >= narrow) {
        this.paintBox(lane, i, y);
        continue;
      }
      // The box in the middle stands for all that end within a few pixels, so colours keep their shares.
      next = Math.max(firstAtLeast(ends, starts[i] + narrow, i), next);
      const middle = Math.min(firstAtLeast(ends, (starts[i] + ends[next - 1]) / 2, i), next - 1);
      const color = this.chart.isSearching ? "dimmed"
        : trace.functions[lane.funcs[middle]]?.category ?? lane.type.look?.(lane.ids[middle]).color;
      const left = this.xOf(starts[i]);
      const right = Math.max(this.xOf(ends[next - 1]), left + (lane.funcs[i] < 0 ? MIN_BOX : 1));
      if (color === run.color && left <= run.right + 1) {
        run.right = right;
      } else {
        finishRun();
        run = { color, left, right };
      }
    }
    finishRun();
    this.eachOf(lane, lane.marked, (left, right) => this.fill("warning", left, y + ROW_HEIGHT - 3, Math.max(right - left - 1, 2), 2));
    this.eachOf(lane, lane.found, (left, right) => {
      if (right - left < 2 * MIN_BOX) this.fill("accent", left - 1, y, Math.max(right - left, MIN_BOX), ROW_HEIGHT - 1);
    });
    const box = this.chart.selectedBox;
    if (box?.lane !== lane) return;
    const left = this.xOf(starts[box.index]);
    const width = this.xOf(ends[box.index]) - left;
    this.outline(width < 2 * MIN_BOX ? left - 2 : left, y, Math.max(width - 1, 2 * MIN_BOX - 1));
  }

  /**
   * Gives the edges of those boxes that are in view, but of only one for each pixel.
   * @param {Lane} lane @param {number[]} indexes @param {(left: number, right: number) => void} paint
   */
  eachOf({ starts, ends }, indexes, paint) {
    for (let at = firstAtLeast(indexes, firstAtLeast(ends, this.left)); starts[indexes[at]] <= this.right;) {
      const i = indexes[at];
      paint(this.xOf(starts[i]), this.xOf(ends[i]));
      at = firstAtLeast(indexes, firstAtLeast(ends, ends[i] + this.perPixel, i), at + 1);
    }
  }

  /** @param {Lane} lane @param {number} i @param {number} y */
  paintBox(lane, i, y) {
    const func = trace.functions[lane.funcs[i]];
    const look = func ? undefined : lane.type.look?.(lane.ids[i]);
    const left = this.xOf(lane.starts[i]);
    const width = Math.max(this.xOf(lane.ends[i]) - left - 1, 1);
    const isDimmed = this.chart.isSearching && lane.found[firstAtLeast(lane.found, i)] !== i;
    const isEstimate = func?.isSampled && this.chart.ruler === "time";
    this.pen.globalAlpha = isEstimate && !isDimmed ? 0.72 : 1;
    this.fill(isDimmed ? "dimmed" : look?.color ?? FUNCTION_COLORS[lane.funcs[i]], left, y, width, ROW_HEIGHT - 1);
    this.pen.globalAlpha = 1;

    const textLeft = Math.max(left, 0) + 4;
    const room = Math.floor((left + width - textLeft - 2) / this.charWidth);
    if (room < 3) return;
    const sign = signOf(lane.marks.get(i) ?? 0, "");
    const prefix = `${isEstimate ? "~ " : ""}${sign && `${sign} `}`;
    if (room - prefix.length < 3) return;
    this.write(isDimmed ? "faint" : "ink", prefix + shorten(look?.label ?? func.name, room - prefix.length), textLeft, y);
  }
}
