// Keeps parts of a page up to date.

import { h, update } from "./dom.js";
import { report } from "./status.js";

const RETRY_SECONDS = 5;

/** A request waits up to half a minute for a shard that is away, and old figures must not pass for new ones meanwhile. */
const OVERDUE_MILLIS = 8000;
const OVERDUE = new Error("The cluster is slow to answer. A shard may be moving to another instance.");

/** Data that is loaded again and again until the signal ends, but not while the tab is hidden. */
export class Feed {
  #views = [];
  #listeners = [];
  #data;
  #error;
  #answeredAt;
  #wake = () => {};

  constructor(signal, seconds, load) {
    document.addEventListener("visibilitychange", () => this.refresh(), { signal });
    this.#follow(signal, seconds, load);
  }

  /** An element that shows what `draw` makes of the data. If a load fails, the last data stays. */
  view(draw, waiting = () => (this.#error ? h("p", { class: "empty" }, "Not available.") : h("p", { class: "loading" }, "Loading…"))) {
    const content = h("div", { class: "stack" });
    const redraw = () => update(content, this.#data ? draw(this.#data) : waiting());
    this.#views.push(redraw);
    redraw();
    return content;
  }

  /** The last answer, or undefined before the first. */
  get data() {
    return this.#data;
  }

  /** Calls the listener with each further answer. */
  watch(listener) {
    this.#listeners.push(listener);
  }

  /** For a change in how the same data is shown. */
  redraw() {
    this.#views.forEach((draw) => draw());
  }

  refresh() {
    this.#wake();
  }

  async #follow(signal, seconds, load) {
    while (!signal.aborted) {
      // Made first, so that a refresh during the load is not lost.
      const woken = new Promise((resolve) => (this.#wake = resolve));
      const overdue = setTimeout(() => signal.aborted || (this.#data && report(this, OVERDUE, this.#answeredAt)), OVERDUE_MILLIS);
      try {
        this.#data = await load();
        this.#error = null;
        this.#answeredAt = new Date();
      } catch (error) {
        this.#error = error;
      }
      clearTimeout(overdue);
      if (signal.aborted) return;
      report(this, this.#error, this.#answeredAt);
      this.redraw();
      if (!this.#error) this.#listeners.forEach((listener) => listener(this.#data));
      const timer = document.hidden ? null : setTimeout(this.#wake, 1000 * (this.#error ? Math.min(seconds, RETRY_SECONDS) : seconds));
      await woken;
      clearTimeout(timer);
    }
  }
}
