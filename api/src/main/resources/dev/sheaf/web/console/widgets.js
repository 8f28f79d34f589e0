// The parts that all pages share.

import { h } from "./dom.js";
import { count } from "./format.js";

export const heading = (title, ...beside) => h("div", { class: "heading" }, h("h1", {}, title), beside);

export const card = (title, ...content) => h("section", { class: "card", "aria-label": title }, h("h2", {}, title), content);

export const columns = (...cards) => h("div", { class: "columns" }, cards);

export const muted = (...text) => h("span", { class: "muted" }, text);

export const code = (text) => h("code", {}, text);

export const button = (label, onclick, look) => h("button", { type: "button", class: look, onclick }, label);

export const empty = (...text) => h("p", { class: "empty" }, text);

/** A tone is "good", "warn", "bad" or "plain". The words must say as much as the colour does. */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

export const notice = (tone, ...text) => h("p", { class: `notice ${tone}` }, text);

export const routingBadge = (routing) => badge(routing === "targeted" ? "good" : "warn", routing);

/** Takes [label, value] or [label, value, tone] for each figure. */
export const figures = (...all) =>
  h("dl", { class: "figures" },
    all.filter(Boolean).map(([label, value, tone]) => h("div", { class: tone }, h("dt", {}, label), h("dd", {}, value))));

/** Steps of the golden angle keep neighbours' colours apart, however many shards there are. */
export const hueOf = (shard) => `--hue: ${(250 + shard * 137.5) % 360}`;

export const shardChip = (shard, look = "") => h("span", { class: `chip ${look}`, style: hueOf(shard) }, shard);

/** A figure beside a bar that shows its share of the largest. */
export const meter = (text, value, largest, tone = "") =>
  h("span", { class: `meter ${tone}` },
    h("span", {}, text),
    h("span", { class: "track", style: `--share: ${largest > 0 ? value / largest : 0}` }));

/** A column is [title, cell of a row] or [title, cell of a row, class]. */
export function table(name, fields, rows, idOf = () => null) {
  const shown = fields.filter(Boolean);
  const line = (row) => h("tr", { "data-id": idOf(row) }, shown.map(([title, cell, look]) => h("td", { class: look, "data-label": title }, cell(row))));
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": name },
    h("table", {},
      h("thead", {}, h("tr", {}, shown.map(([title, , look]) => h("th", { scope: "col", class: look }, title)))),
      h("tbody", {}, rows.map(line))));
}

/** On a phone, each of its rows becomes a block of labelled lines, so that nothing lies off the screen. */
export const listTable = (...parts) => h("div", { class: "list" }, table(...parts));

/** Previous and Next around a text. A step that cannot be taken is null, and its button keeps the focus. */
export function steps(text, back, forth) {
  const stepButton = (label, step) => h("button", { type: "button", "aria-disabled": String(!step), onclick: step }, label);
  return h("div", { class: "steps" }, muted(text), stepButton("Previous", back), stepButton("Next", forth));
}

/** Shows a long list a part at a time. */
export class Pager {
  #start = 0;

  constructor(size, redraw) {
    this.size = size;
    this.redraw = redraw;
  }

  part(rows) {
    if (this.#start >= rows.length) this.#start = 0;
    return rows.slice(this.#start, this.#start + this.size);
  }

  show(rows, draw) {
    const part = this.part(rows);
    const [start, end] = [this.#start, this.#start + part.length];
    const goTo = (first) => () => {
      this.#start = first;
      this.redraw();
    };
    const text = `${count(start + 1)}–${count(end)} of ${count(rows.length)}`;
    const controls = steps(text, start > 0 ? goTo(start - this.size) : null, end < rows.length ? goTo(end) : null);
    return [draw(part), rows.length > this.size && controls];
  }
}
