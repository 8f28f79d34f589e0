// Keeps parts of a page up to date.

import { h, update } from "./dom.js";
import { report } from "./status.js";

/** Data that is loaded again and again until the signal ends, but not while the tab is hidden. */
export class Feed {
  #views = [];
  #data;
  #error;
  #answeredAt;
  #wake = () => {};

  constructor(signal, seconds, load) {
    document.addEventListener("visibilitychange", () => this.refresh(), { signal });
    this.#follow(signal, seconds, load);
  }

  /** An element that shows what `draw` makes of the data. If a load fails, the last data stays. */
  view(draw) {
    const content = h("div", { class: "stack" });
    const waiting = () => (this.#error ? h("p", { class: "empty" }, "Not available.") : h("p", { class: "loading" }, "Loading…"));
    const redraw = () => update(content, this.#data ? draw(this.#data) : waiting());
    this.#views.push(redraw);
    redraw();
    return content;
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
      try {
        this.#data = await load();
        this.#error = null;
        this.#answeredAt = new Date();
      } catch (error) {
        this.#error = error;
      }
      if (signal.aborted) return;
      report(this, this.#error, this.#answeredAt);
      this.redraw();
      const timer = document.hidden ? null : setTimeout(this.#wake, seconds * 1000);
      await woken;
      clearTimeout(timer);
    }
  }
}
