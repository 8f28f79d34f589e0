// Judges a candidate shard key. It reads the whole collection, so it runs only when asked.

import { call, collectionPath } from "./api.js";
import { h, update } from "./dom.js";
import { count, percent } from "./format.js";
import { fromEntries, stringify } from "./json.js";
import { keyShares } from "./load.js";
import { parseTyped } from "./shell-syntax.js";
import { badge, card, empty, figures, notice } from "./widgets.js";

export function adviceCard({ name, shardKey = { _id: "hashed" } }, signal) {
  const candidate = h("input", { class: "mono", value: stringify(shardKey), spellcheck: "false", required: true });
  const button = h("button", {}, "Analyze");
  const prompt = () => empty("See how a key would spread these documents and their recent traffic.");
  const result = h("div", { class: "stack", role: "status" }, prompt());
  let underWay = null;

  // A verdict is about one candidate, so it goes when another is typed.
  candidate.oninput = () => {
    underWay?.abort();
    update(result, prompt());
  };

  // The button is never disabled, since it would lose the focus.
  async function analyze(event) {
    event.preventDefault();
    underWay?.abort();
    const mine = (underWay = new AbortController());
    update(result, empty("Analyzing…"));
    try {
      const request = { body: { shardKey: keyIn(candidate.value) }, signal: AbortSignal.any([signal, mine.signal]) };
      update(result, verdict(await call("POST", `${collectionPath(name)}/analyze`, request)));
    } catch (error) {
      if (!mine.signal.aborted) update(result, notice("bad", error.message));
    }
  }

  const form = h("form", { class: "toolbar", onsubmit: analyze }, h("label", { class: "grow" }, "Candidate key", candidate), button);
  return card("Key advice", form, result);
}

/** Takes a key with or without its braces, or only the names of its fields. */
function keyIn(typed) {
  const text = typed.trim();
  if (!/[:{]/.test(text)) return fromEntries(text.split(",").map((field) => [field.trim().replace(/^["']|["']$/g, ""), 1]));
  try {
    return parseTyped(text.startsWith("{") ? text : `{${text}}`);
  } catch {
    throw new Error('That is not a key. Write one as status, or as user_id: "hashed", or as {region: 1, user_id: 1}.');
  }
}

const verdict = (advice) => [
  figures(
    ["Verdict", badge(advice.verdict === "good" ? "good" : "bad", advice.verdict)],
    ["Distinct keys", count(advice.cardinality)],
    ["Monotonic", advice.monotonic ? "yes" : "no"],
    ["Targeted reads", percent(advice.targetedReads)],
    ["Key changes", percent(advice.keyChanges)]),
  h("ul", {}, advice.reasons.map((reason) => h("li", {}, reason))),
  advice.mostCommon.length > 0 && keyShares("Most common keys", "Share of documents", advice.mostCommon.slice(0, 5)),
];
