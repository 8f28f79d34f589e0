// A text area for JSON. Its own text is transparent, and lies exactly over a coloured copy.

import { h } from "./dom.js";
import { highlighted } from "./highlight.js";
import { isObject, JsonError } from "./json.js";
import { parseTyped } from "./shell-syntax.js";

export class Editor {
  #copy = h("pre", { "aria-hidden": "true" });
  #area = h("textarea", { "aria-label": "Request", spellcheck: "false", autocapitalize: "off", oninput: () => this.#paint() });
  element = h("div", { class: "editor" }, h("div", {}, this.#copy, this.#area));

  get text() {
    return this.#area.value;
  }

  set text(text) {
    this.#area.value = text;
    this.#paint();
  }

  /** The request. If the text is not one, it puts the caret on the mistake and throws. */
  read() {
    try {
      const request = parseTyped(this.text.trim() ? this.text : "{}");
      if (isObject(request)) return request;
      throw new JsonError('a request is an object, such as {"filter": {}} or {"pipeline": []}', this.text, 0);
    } catch (mistake) {
      this.#area.focus();
      this.#area.setSelectionRange(mistake.at, mistake.at);
      throw mistake;
    }
  }

  #paint() {
    // The line feed gives an empty last line its height.
    this.#copy.replaceChildren(h("span", {}, highlighted(this.text), "\n"));
  }
}
