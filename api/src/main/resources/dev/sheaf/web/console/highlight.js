// Colours JSON and mongosh's syntax, in the editor and in results.

import { StreamLanguage } from "@codemirror/language";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import { h } from "./dom.js";

/** Past this, the elements would cost more than the colours give. */
const MAX_CHARS = 200_000;

/** CodeMirror's mode for JSON reads any JavaScript expression. Here, what begins with $ stands out too. */
export const language = StreamLanguage.define({
  ...json,
  token(stream, state) {
    const style = json.token(stream, state);
    if (!style?.includes("property")) return style;
    return /^["']?\$/.test(stream.current()) ? "keyword" : "propertyName";
  },
});

export const highlighter = tagHighlighter([
  { tag: tags.keyword, class: "operator" },
  { tag: tags.string, class: "string" },
  { tag: [tags.number, tags.atom, tags.special(tags.string)], class: "literal" },
  { tag: tags.comment, class: "muted" },
]);

export function highlighted(text) {
  if (text.length > MAX_CHARS) return text;
  const parts = [];
  const put = (part, look) => parts.push(look ? h("span", { class: look }, part) : part);
  highlightCode(text, language.parser.parse(text), highlighter, put, () => parts.push("\n"));
  return parts;
}
