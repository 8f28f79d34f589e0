// Runs a read, and shows its answer as a table, as JSON or as a chart, with the plan that made it.

import { Answer, MAX_MEGABYTES } from "./answer.js";
import { get } from "./api.js";
import { csvOf } from "./csv.js";
import { documentJson, documentTable } from "./documents.js";
import { h, update } from "./dom.js";
import { count, plural } from "./format.js";
import { planCard } from "./plan.js";
import { MAX_CHART_ROWS, ResultChart } from "./result-chart.js";
import { empty, figures, muted, notice, steps } from "./widgets.js";

const PAGE_SIZE = 20;
const MAX_CSV_ROWS = 100_000;
const VIEWS = new Map([["table", "Table"], ["json", "JSON"], ["chart", "Chart"]]);

export class Results {
  element = h("div", { class: "stack results" });
  #signal;
  #look;
  #onLook;
  #shardCount = 0;
  #planFolded = false;
  #runs = 0;
  #answer = null;
  #chart;
  #underWay = null;
  #error = null;
  #isEdited = false;
  /** The first row of the table. */
  #start = 0;

  /** A look is {view, chart, x, y, by}, as in the page's address. `onLook` is called when the reader changes it. */
  constructor(signal, look, onLook) {
    this.#signal = signal;
    this.#look = { ...look, view: VIEWS.has(look.view) ? look.view : "table" };
    this.#onLook = onLook;
  }

  /** As parameters of the address. */
  get look() {
    const { view, chart, x, y = [], by } = this.#look;
    if (view !== "chart") return view === "table" ? [] : [["view", view]];
    return [["view", view], ["chart", chart], ["x", x], ...y.map((path) => ["y", path]), ["by", by]].filter(([, value]) => value != null);
  }

  /** Forgets the answer, and stops the read if it is still running. */
  clear() {
    this.#underWay?.abort();
    this.#underWay = this.#answer = this.#error = null;
    this.#draw();
  }

  /** Says whether the request in the editor is no longer the one that was run. */
  markEdited(isEdited) {
    if (isEdited !== this.#isEdited) this.#change(() => (this.#isEdited = isEdited));
  }

  run(query) {
    this.clear();
    this.#runs++;
    this.#isEdited = false;
    this.#start = 0;
    this.#answer = new Answer(query);
    this.#chart = new ResultChart(this.#answer, (axes) => this.#changeLook(axes), () => this.#draw());
    this.#load(this.#look.view === "chart" ? MAX_CHART_ROWS : this.#pageSize());
    get("v1/cluster", this.#signal).then(
      ({ shards }) => this.#change(() => (this.#shardCount = shards.length)),
      () => {}); // The plan then shows only the shards that were asked.
  }

  #pageSize() {
    return Number(this.#answer.query.body.value.pageSize) || PAGE_SIZE;
  }

  /** Calls `then` once the answer has so many rows or no more. If either fails, it shows why. */
  async #load(wanted, then = () => {}) {
    const mine = (this.#underWay = new AbortController());
    this.#change(() => (this.#error = null));
    try {
      await this.#answer.load(wanted, AbortSignal.any([this.#signal, mine.signal]), () => this.#draw());
      if (this.#underWay === mine) then();
    } catch (error) {
      if (this.#underWay === mine) this.#error = error;
    }
    if (this.#underWay !== mine) return;
    this.#change(() => (this.#underWay = null));
    if (this.#error) this.element.querySelector("[role=alert]").scrollIntoView({ block: "nearest" });
    else this.#loadChartRows();
  }

  #loadChartRows() {
    if (this.#look.view === "chart" && !this.#underWay && this.#answer.lacks(MAX_CHART_ROWS)) this.#load(MAX_CHART_ROWS);
  }

  #changeLook(changes) {
    this.#change(() => Object.assign(this.#look, changes));
    this.#onLook();
    this.#loadChartRows();
  }

  #turnTo(start) {
    this.#load(start + this.#pageSize(), () => {
      if (start < this.#answer.rows.length) this.#start = start;
      else if (!this.#answer.isWhole) throw new Error(`The console holds at most ${MAX_MEGABYTES} MB of a result. Narrow the query to see more.`);
    });
  }

  /** A file with only some of the rows would pass for the whole, so there is none. */
  #download() {
    this.#load(MAX_CSV_ROWS + 1, () => {
      const { rows, isWhole, query } = this.#answer;
      if (!isWhole || rows.length > MAX_CSV_ROWS) {
        throw new Error(`The result is too large to download here: the limit is ${count(MAX_CSV_ROWS)} rows and ${MAX_MEGABYTES} MB. Add a limit, or use sheaf export.`);
      }
      const href = URL.createObjectURL(new Blob(csvOf(rows), { type: "text/csv" }));
      h("a", { href, download: `${query.collection}.csv` }).click();
      URL.revokeObjectURL(href);
    });
  }

  #draw() {
    const first = this.#answer?.first;
    const stop = h("button", { type: "button", onclick: () => this.#underWay.abort() }, "Stop");
    const fold = { folded: this.#planFolded, toggle: () => this.#change(() => (this.#planFolded = !this.#planFolded)) };
    const isBeside = this.#look.view === "chart" && first?.plan && !this.#planFolded;
    this.element.ariaBusy = String(this.#underWay !== null);
    update(this.element,
      h("div", { role: "alert" }, this.#error && notice("bad", this.#error.message)),
      h("div", { class: "running" }, this.#underWay && [muted(first ? `${plural(this.#answer.rows.length, "row")} so far…` : "Running…"), stop]),
      h("div", { class: "stack" }, first && this.#caveats()),
      first && h("div", { class: isBeside ? "answer beside" : "answer", "data-id": this.#runs },
        this.#resultsCard(),
        first.plan && planCard(this.#answer, this.#shardCount, fold)));
  }

  #caveats() {
    const { missingShards, first: { meta } } = this.#answer;
    return [
      this.#isEdited && notice("warn", "The request has been edited. This is the answer to the one before."),
      missingShards.size > 0 && notice("bad", `The answer lacks these shards, which were unavailable: ${[...missingShards].join(", ")}.`),
      meta.skipped > 0 && notice("warn", `This view has skipped ${plural(meta.skipped, "document")}, which the answer lacks.`),
      meta.filling === true && notice("warn", "The collection is still taking in its topic, so the answer may lack records."),
    ];
  }

  #resultsCard() {
    const button = ([view, label]) =>
      h("button", { type: "button", "aria-pressed": String(this.#look.view === view), onclick: () => this.#changeLook({ view }) }, label);
    const isBusy = this.#underWay !== null;
    return h("section", { class: "card", "aria-label": "Results" },
      h("div", { class: "toolbar" },
        h("h2", {}, "Results"),
        this.#answer.rows.length > 0 && [
          h("span", { class: "switch end" }, [...VIEWS].map(button)),
          h("button", { type: "button", class: "small", "aria-disabled": String(isBusy), onclick: isBusy ? null : () => this.#download() }, "Download CSV"),
        ]),
      h("div", { class: "stack", "data-id": this.#look.view }, this.#content()));
  }

  #content() {
    const { first, rows, query } = this.#answer;
    if (query.kind === "count") return figures(["Count", count(first.count)]);
    if (rows.length === 0) return empty(query.kind === "distinct" ? "No document has such a value." : "No document matches.");
    if (this.#look.view !== "chart") return this.#page();
    return this.#underWay && this.#answer.lacks(MAX_CHART_ROWS) ? h("p", { class: "loading" }, "Loading…") : this.#chart.draw(this.#look);
  }

  #page() {
    const { rows, isWhole, query } = this.#answer;
    const size = this.#pageSize();
    const part = rows.slice(this.#start, this.#start + size);
    const end = this.#start + part.length;
    const range = `${count(this.#start + 1)}–${count(end)}`;
    const step = (isPossible, start) => (isPossible && !this.#underWay ? () => this.#turnTo(start) : null);
    return [
      (this.#look.view === "json" ? documentJson : documentTable)(part),
      steps(isWhole ? `${range} of ${plural(rows.length, query.kind === "distinct" ? "value" : "document")}` : `Documents ${range}`,
        step(this.#start > 0, Math.max(0, this.#start - size)),
        step(end < rows.length || !isWhole, end)),
    ];
  }

  #change(change) {
    change();
    this.#draw();
  }
}
