// Makes a change to the cluster, and says how it went.

import { get } from "./api.js";
import { h, update } from "./dom.js";
import { percent } from "./format.js";
import { offerAnotherKey } from "./key.js";
import { button, empty, notice } from "./widgets.js";

const POLL_MILLIS = 500;

export const needsAnotherKey = (error) => ["role_required", "out_of_reach"].includes(error.code);

/** Why a request failed. If another key would help, it offers that, and then calls `retry`. */
export const refusal = (error, retry) =>
  notice("bad", error.message, needsAnotherKey(error) && [" ", button("Use another key", () => offerAnotherKey(retry), "small")]);

const isDeclined = (question) => question && !confirm(question);

/** The changes that one part of a page makes. `outcome` is about the latest. */
export class Changes {
  outcome = h("div", { class: "stack", role: "status" });
  #latest;
  #isSending = false;

  /** `changed` is called after each change, even a failed one, which may have got part of the way. */
  constructor(signal, changed = () => {}) {
    this.signal = signal;
    this.changed = changed;
  }

  /**
   * Asks `question` first, if there is one. `check` may resolve to a question too, where it takes a request to know.
   * `send` makes the request, and may start an operation. `doing` is shown meanwhile, and then the text that `done` gives.
   */
  async make(change) {
    const { question, check, doing, send, done } = change;
    if (this.#isSending || isDeclined(question)) return;
    const mine = (this.#latest = {});
    const show = (content) => this.#latest === mine && update(this.outcome, content);
    show(empty(`${doing}…`));
    try {
      this.#isSending = true;
      const answer = await (async () => (isDeclined(await check?.()) ? null : send()))().finally(() => (this.#isSending = false));
      if (answer === null) return show(null);
      if (answer.operation) await this.#follow(answer.operation, (progress) => show(empty(`${doing}… ${percent(progress)}`)));
      if (!this.signal.aborted) show(notice("good", await done(answer)));
    } catch (error) {
      show(refusal(error, () => this.make(change)));
    }
    this.changed();
  }

  /** The operation goes on without this page, so a look that gets no answer is only repeated. */
  async #follow(id, showProgress) {
    while (!this.signal.aborted) {
      const operation = await get(`v1/operations/${encodeURIComponent(id)}`, this.signal).catch((error) => {
        if (error.status < 500 && error.status !== 429) throw error;
      });
      if (operation?.state === "done") return;
      if (operation && operation.state !== "running") throw new Error(operation.error?.detail ?? `It was ${operation.state}.`);
      if (operation) showProgress(operation.progress);
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLIS));
    }
  }
}
