// The query editor, which is CodeMirror. It lives in a shadow root, because there CodeMirror adds its styles through the
// object model. Elsewhere it would add a <style> element, which the content security policy forbids.

import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap, insertCompletionText } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { linter } from "@codemirror/lint";
import { Annotation, StateEffect } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { h } from "./dom.js";
import { highlighter, language } from "./highlight.js";

const CHECK_DELAY_MILLIS = 400;
const notTyped = Annotation.define();
const checkAgain = StateEffect.define();

const tint = (colour, percent) => `color-mix(in srgb, var(--${colour}) ${percent}%, transparent)`;
// CodeMirror's own underline is a data: image, which the policy forbids too.
const underline = (colour) => ({ backgroundImage: "none", textDecoration: `underline wavy var(--${colour})`, textUnderlineOffset: "3px", textDecorationSkipInk: "none" });

const theme = EditorView.theme({
  "&": { maxHeight: "60vh", fontSize: "0.95rem" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { minHeight: "6rem", padding: "0.7rem 0", caretColor: "var(--text)" },
  ".cm-gutters": { background: "none", border: "none", color: "var(--muted)", paddingLeft: "0.4rem" },
  ".operator": { color: "var(--operator)" },
  ".string": { color: "var(--good)" },
  ".literal": { color: "var(--link)" },
  ".muted, .cm-completionDetail": { color: "var(--muted)" },
  "&.cm-focused .cm-matchingBracket": { background: tint("gold", 35) },
  ".cm-lintRange-warning": underline("warn"),
  ".cm-lintRange-error": underline("bad"),
  ".cm-tooltip": { maxWidth: "min(32rem, 90vw)", overflow: "hidden", background: "var(--card)", border: "1px solid var(--edge)", borderRadius: "7px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { maxHeight: "15.5em", fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { display: "flex", justifyContent: "space-between", padding: "0.25rem 0.7rem" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": { background: tint("link", 20), color: "inherit" },
  ".cm-completionMatchedText": { fontWeight: "700", textDecoration: "none" },
  ".cm-completionDetail": { marginLeft: "2rem", fontStyle: "normal" },
});

export class Editor {
  element = h("div", { class: "editor" });
  #view;

  /**
   * `complete(text, caret)` resolves as completionsAt() does, and `check(text)` to the ranges to underline, each
   * {from, to, severity, message}. `onEdit` is called after each change but those through `text`.
   */
  constructor({ complete, check, onEdit, onRun }, signal) {
    const root = this.element.attachShadow({ mode: "open" });
    const run = () => {
      onRun();
      return true;
    };
    this.#view = new EditorView({
      root,
      parent: root,
      extensions: [
        theme,
        language,
        syntaxHighlighting(highlighter),
        lineNumbers(),
        EditorView.lineWrapping,
        history(),
        indentOnInput(),
        bracketMatching(),
        closeBrackets(),
        autocompletion({ override: [(context) => offer(context, complete)], icons: false, optionClass: ({ type }) => (type === "operator" ? type : "") }),
        linter((view) => check(view.state.doc.toString()), {
          delay: CHECK_DELAY_MILLIS,
          needsRefresh: ({ transactions }) => transactions.some(({ effects }) => effects.some((effect) => effect.is(checkAgain))),
        }),
        keymap.of([{ key: "Ctrl-Enter", run }, { key: "Meta-Enter", run }, { key: "Tab", run: acceptCompletion }, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
        EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
        EditorView.contentAttributes.of({ "aria-label": "Request" }),
        EditorView.updateListener.of(({ transactions }) => {
          if (transactions.some((each) => each.docChanged && !each.annotation(notTyped))) onEdit();
        }),
      ],
    });
    signal.addEventListener("abort", () => this.#view.destroy());
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  set text(insert) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert }, annotations: notTyped.of(true) });
  }

  /** Edits as the user would. */
  replace(from, to, insert) {
    this.#view.dispatch({ changes: { from, to, insert } });
    this.select(from + insert.length);
  }

  select(from, to = from) {
    this.#view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.#view.focus();
  }

  /** For a change in what the same text means. */
  recheck() {
    this.#view.dispatch({ effects: checkAgain.of(null) });
  }
}

/** Left to itself, Chromium would carry the selected text's look over in a style attribute, which the policy forbids. */
function typeOverSelection(event, view) {
  // Only Chromium gives a shadow root its own selection. CodeMirror's copy of it may lag.
  const range = event.inputType === "insertText" && event.cancelable && event.data && view.root.getSelection?.().getRangeAt(0);
  if (!range || range.collapsed) return false;
  const [from, to] = [view.posAtDOM(range.startContainer, range.startOffset), view.posAtDOM(range.endContainer, range.endOffset)];
  const insert = view.state.toText(event.data);
  const typed = () => view.state.update({ changes: { from, to, insert }, selection: { anchor: from + insert.length }, userEvent: "input.type", scrollIntoView: true });
  // One of these handlers puts a pair of brackets or quotes around the selection.
  if (!view.state.facet(EditorView.inputHandler).some((handle) => handle(view, from, to, event.data, typed))) view.dispatch(typed());
  return true;
}

async function offer(context, complete) {
  // A list that opened after a comma or a digit would take the next Enter.
  const hasBegun = context.matchBefore(/[\p{L}_$"'][\p{L}\p{M}\p{N}_$.]*|\)\s*\./u);
  if (!(context.explicit || hasBegun) || syntaxTree(context.state).resolveInner(context.pos, -1).name === "comment") return null;
  const found = await complete(context.state.doc.toString(), context.pos);
  if (!found) return null;
  // Typing may have gone on since, so the range is measured from the one that CodeMirror passes.
  const apply = (view, { insert }, from, to) => view.dispatch(insertCompletionText(view.state, insert, from - found.quote.length, to + found.to - context.pos));
  return { from: found.from + found.quote.length, options: found.options.map((option) => ({ ...option, apply })) };
}
