// Draws a result as bars or as lines. Places are percentages, so a chart fits any width without being drawn again.

import { axesFor, fieldsOf, labelOf, MAX_SERIES, numberOf, timeOf } from "./chart-data.js";
import { h, svg } from "./dom.js";
import { count, plural } from "./format.js";
import { coveringTicks, needsExponent, numberTicks, timeTicks } from "./ticks.js";
import { empty, hueOf, muted, notice } from "./widgets.js";

export const MAX_CHART_ROWS = 1000;
const MAX_BAR_ROWS = 50;
const MAX_DOTS = 60;
const FIGURE = new Intl.NumberFormat("en", { maximumFractionDigits: 2, maximumSignificantDigits: 3, roundingPriority: "morePrecision" });
const EXPONENTIAL = new Intl.NumberFormat("en", { notation: "scientific" });

export class ResultChart {
  #answer;
  #fields;
  #rowCount = -1;
  #pointed = null;
  #choose;
  #redraw;

  /** `choose` is called with {chart, x, y, by} when the reader changes one of them. */
  constructor(answer, choose, redraw) {
    this.#answer = answer;
    this.#choose = choose;
    this.#redraw = redraw;
  }

  draw(chosen) {
    const { rows, isWhole, query } = this.#answer;
    const rowCount = Math.min(rows.length, MAX_CHART_ROWS);
    if (rowCount !== this.#rowCount) [this.#fields, this.#rowCount] = [fieldsOf(rows.slice(0, rowCount)), rowCount];
    const axes = axesFor(this.#fields, chosen, query.kind === "aggregate");
    if (!axes) return empty("A chart needs a field of numbers, and these rows have none. A $group with $sum or $count makes one.");

    const drawn = axes.chart === "bars" ? Math.min(rowCount, MAX_BAR_ROWS) : rowCount;
    const { series, omitted } = seriesOf(axes, drawn);
    const total = isWhole ? count(rows.length) : `more than ${count(rows.length)}`;
    const { figure, skipped, hasTies } = axes.chart === "bars" ? bars(axes, series, drawn) : this.#lines(axes, series);
    return [
      this.#controls(axes, chosen),
      h("div", { class: "stack" },
        (drawn < rows.length || !isWhole) && notice("warn", `The chart shows only the first ${count(drawn)} of ${total} rows. Group or sort them to choose which.`),
        omitted > 0 && notice("warn", `The chart shows only the first ${MAX_SERIES} of ${count(MAX_SERIES + omitted)} series.`),
        hasTies && notice("warn", `Several rows have the same ${axes.x.path}, and the chart does not add them up. Group them, or split them by another field.`),
        skipped > 0 && notice("warn", `The chart leaves out ${plural(skipped, "value")} that ${skipped === 1 ? "is" : "are"} missing or of another type.`)),
      figure,
    ];
  }

  #controls({ chart, x, y, by }, chosen) {
    const present = { chart, x: x.path, y: y.map(({ path }) => path), by: by?.path ?? "" };
    const change = (changes) => {
      this.#pointed = null;
      // Unless the reader chose "Nothing", the next query may need a split.
      this.#choose({ ...present, by: by?.path ?? chosen.by, ...changes });
    };
    const paths = [...this.#fields.keys()].map((path) => [path, path]);
    const select = (label, name, options) =>
      h("label", {}, label,
        h("select", { onchange: ({ target }) => change({ [name]: target.value }) },
          options.map(([value, text]) => h("option", { value, selected: value === present[name] }, text))));
    const toggle = ({ path }) => {
      const isOn = present.y.includes(path);
      const toggled = isOn ? present.y.filter((each) => each !== path) : [...present.y, path];
      return h("button", { type: "button", "aria-pressed": String(isOn), onclick: () => toggled.length > 0 && change({ y: toggled }) }, path);
    };
    return h("div", { class: "toolbar chart-controls" },
      select("Draw", "chart", [["bars", "Bars"], ["lines", "Lines"]]),
      select("Across", "x", paths),
      select("Split by", "by", [["", "Nothing"], ...paths.filter(([path]) => path !== "")]),
      h("span", { class: "values", role: "group", "aria-label": "Values" },
        muted("Values"), h("span", { class: "switch" }, [...this.#fields.values()].filter(({ kind }) => kind === "number").map(toggle))));
  }

  #lines({ x }, series) {
    const labels = [...new Set(x.labels)];
    const placeOf = { number: numberOf, time: timeOf, text: (_, row) => labels.indexOf(x.labels[row]) }[x.kind];
    const lines = series.map(({ points }) =>
      points.map((point) => ({ ...point, at: placeOf(x.values[point.row], point.row) })).filter(({ at }) => !Number.isNaN(at)).sort((a, b) => a.at - b.at));
    const points = lines.flat().filter(({ value }) => !Number.isNaN(value));
    const skipped = series.reduce((all, each) => all + each.points.length, 0) - points.length;
    if (points.length === 0) return { skipped, figure: empty("No row has both of these fields.") };

    const places = [...new Set(points.map(({ at }) => at))].sort((a, b) => a - b);
    const across = percentIn(places[0], places.at(-1));
    const marks = coveringTicks(...valueRange(points.map(({ value }) => value)));
    const up = percentIn(marks[0][0], marks.at(-1)[0]);
    const labelAt = (at) => x.labels[points.find((point) => point.at === at).row];
    const ticks = ticksAcross(x.kind, places, labelAt);
    const spot = ({ at, value }) => `${across(at).toFixed(2)} ${(100 - up(value)).toFixed(2)}`;
    // A missing value breaks its line. A point with no neighbour needs its dot, or it could not be seen.
    const has = (point) => point !== undefined && !Number.isNaN(point.value);
    const stroke = (line) => line.map((point, i) => (has(point) ? `${has(line[i - 1]) ? "L" : "M"}${spot(point)}` : "")).join("");
    const dots = (line) =>
      line.filter((point, i) => has(point) && (line.length <= MAX_DOTS || !(has(line[i - 1]) || has(line[i + 1])))).map((point) => `M${spot(point)}h0`).join("");

    const pointed = Math.min(this.#pointed ?? Infinity, places.length - 1);
    const valuesAt = (line) => line.filter((point) => point.at === places[pointed] && has(point)).slice(0, 3).map(figureOf).join(", ") || "–";
    const spoken = [labelAt(places[pointed]), ...series.map(({ name }, i) => `${name}: ${valuesAt(lines[i])}`)].join(", ");
    const slider = { role: "slider", tabindex: 0, "aria-label": `Lines across ${x.path}`, "aria-valuemin": 0, "aria-valuemax": places.length - 1, "aria-valuenow": pointed, "aria-valuetext": spoken };
    const figure = h("figure", { class: "lines" },
      h("div", { class: "legend" }, h("strong", {}, labelAt(places[pointed])), series.map(({ name }, i) => key(i, name, h("strong", {}, valuesAt(lines[i]))))),
      h("div", { class: "y-axis", "aria-hidden": "true" }, marks.toReversed().map(([, label]) => h("span", {}, label))),
      h("div", { class: "plot", ...slider, ...this.#pointing(places.map(across), pointed) },
        svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
          svg("path", { class: "grid", d: marks.map(([value]) => `M0 ${100 - up(value)}H100`).join("") }),
          svg("path", { class: "cursor", d: `M${across(places[pointed])} 0V100` }),
          lines.map((line, i) => svg("g", { style: hueOf(i) }, svg("path", { class: "line", d: stroke(line) }), svg("path", { class: "dots", d: dots(line) }))))),
      h("div", { class: "x-axis", "aria-hidden": "true" }, ticks.map(([at, label]) => h("span", { style: `--at: ${across(at)}%` }, label))),
      h("figcaption", {}, x.kind === "time" ? `${x.path} (UTC)` : x.path));
    return { figure, skipped, hasTies: lines.some((line) => line.some(({ at }, i) => at === line[i - 1]?.at)) };
  }

  /** Handlers that move the cursor to one of these places. */
  #pointing(percents, pointed) {
    const point = (index) => {
      if (index === pointed) return;
      this.#pointed = index;
      this.#redraw();
    };
    const onpointermove = ({ clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      const gaps = percents.map((percent) => Math.abs(percent - (100 * (clientX - left)) / width));
      point(gaps.indexOf(Math.min(...gaps)));
    };
    const onkeydown = (event) => {
      const index = { ArrowLeft: pointed - 1, ArrowRight: pointed + 1, Home: 0, End: percents.length - 1 }[event.key];
      if (index === undefined) return;
      event.preventDefault();
      if (index in percents) point(index);
    };
    return { onpointermove, onpointerdown: onpointermove, onkeydown };
  }
}

/** One series for each field of `y` and each value of `by`. A point is {row, value, digits}. */
function seriesOf({ y, by }, rowCount) {
  const groups = Map.groupBy(Array.from({ length: rowCount }, (_, row) => row), (row) => (by ? by.labels[row] : null));
  const all = [...groups].flatMap(([group, rows]) =>
    y.map(({ path, values }) => ({
      name: group === null ? path : y.length > 1 ? `${group} · ${path}` : group,
      points: rows.map((row) => ({ row, value: numberOf(values[row]), digits: labelOf(values[row]) })),
    })));
  return { series: all.slice(0, MAX_SERIES), omitted: Math.max(0, all.length - MAX_SERIES) };
}

/** From the digits, since a JavaScript number rounds a long or a decimal. */
const figureOf = ({ value, digits }) => (Number.isNaN(value) ? "–" : (needsExponent(value) ? EXPONENTIAL : FIGURE).format(digits));

const key = (index, ...text) => h("span", { class: "key", style: hueOf(index) }, text);

const percentIn = (low, high) => (value) => (high > low ? (100 * (value - low)) / (high - low) : 50);

/** From zero, unless the values lie so close together that their line would be flat. */
function valueRange(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const spread = high - low;
  const size = Math.max(Math.abs(low), Math.abs(high));
  if (spread > size * 1e-9 && spread < size / 4) return [low, high];
  return size === 0 ? [0, 1] : [Math.min(0, low), Math.max(0, high)];
}

function ticksAcross(kind, places, labelAt) {
  const [low, high] = [places[0], places.at(-1)];
  const round = kind === "text" || low === high ? [] : kind === "time" ? timeTicks(low, high) : numberTicks(low, high, places.every(Number.isInteger));
  // Marks between a few months or days would suggest values that the rows do not have.
  const isSparse = round.length < 2 || (kind === "time" && round.length > places.length);
  return isSparse ? places.filter((_, i) => i % Math.ceil(places.length / 6) === 0).map((at) => [at, labelAt(at)]) : round;
}

/** Each bar begins at zero and has its figure beside it, so bars need no axis. */
function bars({ x, y }, series, rowCount) {
  const points = series.flatMap((each, index) => each.points.map((point) => ({ ...point, index })));
  const values = points.map(({ value }) => value).filter((value) => !Number.isNaN(value));
  const percent = percentIn(Math.min(0, ...values), Math.max(0, ...values));
  const bar = (point) => {
    const { value, index } = point;
    const [start, end] = [percent(Math.min(0, value || 0)), percent(Math.max(0, value || 0))];
    return h("dd", { style: `${hueOf(index)}; --start: ${start}%; --width: ${end - start}%`, title: series[index].name },
      h("span", { class: "bar" }), h("span", { class: "number" }, figureOf(point)));
  };
  const byRow = Map.groupBy(points, ({ row }) => row);
  const rows = Array.from({ length: rowCount }, (_, row) => row).filter((row) => byRow.has(row));
  const groups = Map.groupBy(rows, (row) => x.labels[row]);
  const figure = h("figure", { class: "bars" },
    h("figcaption", { class: "legend" }, series.map(({ name }, i) => key(i, name)), muted(series[0].name === y[0].path ? `by ${x.path}` : `${y.map(({ path }) => path).join(", ")} by ${x.path}`)),
    h("dl", {}, [...groups].map(([label, own]) => h("div", {}, h("dt", { title: label }, label), own.flatMap((row) => byRow.get(row)).map(bar)))));
  return { figure, skipped: points.length - values.length };
}
