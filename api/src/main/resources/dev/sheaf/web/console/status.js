// The one notice of what is wrong with the page's data. It stays in view while the page scrolls.

import { h, update } from "./dom.js";
import { notice } from "./widgets.js";

export const statusBar = h("div", { class: "status-bar", role: "status" });

/** Each failing source of data, with its error and the time of its last answer. */
const problems = new Map();

/** `error` is null once the source answers again. */
export function report(source, error, answeredAt) {
  if (error) problems.set(source, { error, answeredAt });
  else problems.delete(source);
  const [first] = problems.values();
  const since = first?.answeredAt && ` What is shown may be out of date. It was last updated at ${first.answeredAt.toLocaleTimeString()}.`;
  update(statusBar, first && notice("bad", first.error.message, since));
}

export function clearStatus() {
  problems.clear();
  update(statusBar);
}
