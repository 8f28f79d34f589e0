// Runs a read, and shows its answer a page at a time with the plan that made it.

import { call, get } from "./api.js";
import { documentJson, documentTable } from "./documents.js";
import { h, update } from "./dom.js";
import { count, plural } from "./format.js";
import { entries, fromEntries } from "./json.js";
import { planCard } from "./plan.js";
import { empty, figures, muted, notice, Pager, steps } from "./widgets.js";

const PAGE_SIZE = 20;

export class Results {
  element = h("div", { class: "stack results" });
  #signal;
  #underWay = null;
  #error = null;
  #shardCount = 0;
  #isEdited = false;
  #asJson = false;
  #planFolded = false;
  #path;
  #request;
  /** The pages so far. Going back asks for none again, since an aggregate's cursor only goes forward. */
  #pages = [];
  #shown = 0;
  #values;

  constructor(signal) {
    this.#signal = signal;
  }

  /** Forgets the answer, and stops the read if it is still running. */
  clear() {
    this.#underWay?.abort();
    this.#underWay = null;
    this.#error = null;
    this.#pages = [];
    this.#draw();
  }

  /** Says whether the request in the editor is no longer the one that was run. */
  markEdited(isEdited) {
    if (isEdited !== this.#isEdited) this.#change(() => (this.#isEdited = isEdited));
  }

  run(path, request) {
    this.#isEdited = false;
    const paging = /\/(find|aggregate)$/.test(path) ? [["pageSize", PAGE_SIZE]] : [];
    this.#path = path;
    this.#request = [["explain", true], ...paging, ...entries(request)];
    this.#pages = [];
    this.#values = new Pager(PAGE_SIZE, () => this.#draw());
    this.#fetch([]);
    get("v1/cluster", this.#signal).then(
      ({ shards }) => {
        this.#shardCount = shards.length;
        this.#draw();
      },
      () => {}); // The plan then shows only the shards that were asked.
  }

  async #fetch(cursor) {
    this.#underWay?.abort();
    const mine = (this.#underWay = new AbortController());
    this.#error = null;
    this.#draw();
    const body = fromEntries([...this.#request, ...cursor]);
    const signal = AbortSignal.any([this.#signal, mine.signal]);
    const { page, error } = await call("POST", this.#path, { body, signal }).then((page) => ({ page }), (error) => ({ error }));
    if (this.#underWay !== mine) return;
    this.#underWay = null;
    this.#error = error;
    if (page) this.#shown = this.#pages.push(page) - 1;
    this.#draw();
    if (error) this.element.querySelector("[role=alert]").scrollIntoView({ block: "nearest" });
  }

  #draw() {
    const page = this.#pages[this.#shown];
    const stop = h("button", { type: "button", onclick: () => this.#underWay.abort() }, "Stop");
    const fold = { folded: this.#planFolded, toggle: () => this.#change(() => (this.#planFolded = !this.#planFolded)) };
    this.element.ariaBusy = String(this.#underWay !== null);
    update(this.element,
      h("div", { role: "alert" }, this.#error && notice("bad", this.#error.message)),
      h("div", { class: "running" }, this.#underWay && [muted("Running…"), stop]),
      h("div", {}, page && this.#isEdited && notice("warn", "The request has been edited. This is the answer to the one before.")),
      page && [page.plan && planCard(page, this.#shardCount, fold), this.#answer(page)]);
  }

  #answer(page) {
    const look = (label, asJson) =>
      h("button", { type: "button", "aria-pressed": String(this.#asJson === asJson), onclick: () => this.#change(() => (this.#asJson = asJson)) }, label);
    const looks = page.documents && h("span", { class: "switch end" }, look("Table", false), look("JSON", true));
    return h("section", { class: "card", "aria-label": "Results" },
      h("div", { class: "toolbar" }, h("h2", {}, "Results"), looks),
      this.#content(page));
  }

  #content(page) {
    if (page.documents) return this.#documents(page);
    if (!page.values) return figures(["Count", count(page.count)]);
    if (page.values.length === 0) return empty("No document has such a value.");
    return this.#values.show(page.values, (part) => documentTable(part.map((value) => ({ value }))));
  }

  #documents({ documents, cursor }) {
    const before = this.#pages.slice(0, this.#shown).reduce((total, page) => total + page.documents.length, 0);
    if (before + documents.length === 0) return empty("No document matches.");
    const goTo = (index) => () => this.#change(() => (this.#shown = index));
    const more = cursor && !this.#underWay ? () => this.#fetch([["cursor", cursor]]) : null;
    const range = `${count(before + 1)}–${count(before + documents.length)}`;
    return [
      (this.#asJson ? documentJson : documentTable)(documents),
      steps(cursor ? `Documents ${range}` : `${range} of ${plural(before + documents.length, "document")}`,
        this.#shown > 0 ? goTo(this.#shown - 1) : null,
        this.#shown + 1 < this.#pages.length ? goTo(this.#shown + 1) : more),
    ];
  }

  #change(change) {
    change();
    this.#draw();
  }
}
