// What people type into the forms that change a collection: how it is read, and how it is kept.

import { h } from "./dom.js";
import { entries, fromEntries, stringify } from "./json.js";
import { parseTyped } from "./shell-syntax.js";

const KEY_FIELD = /^["']?([^:{}]+?)["']?(?:\s*:\s*["']?(1|-1|hashed|text|2dsphere|2d)["']?)?$/;
/** An order as SQL or Mongoose writes it, or without its colon. It would become part of the field's name. */
const STRAY_ORDER = /^-|\s(asc|desc|hashed|2dsphere|-1)$/i;
const DATE_FIELD = /^["']?(.+?)["']?(?:\s*:\s*["']?(\w+)["']?)?$/;

/** The texts of one form. They outlive a reload and a visit to another page, until the tab closes. */
export class Typed {
  constructor(form) {
    this.stored = `sheaf.typed.${form}`;
  }

  all() {
    return JSON.parse(sessionStorage.getItem(this.stored) ?? "{}");
  }

  /** Undefined forgets the text. */
  set(name, text) {
    sessionStorage.setItem(this.stored, JSON.stringify({ ...this.all(), [name]: text }));
  }

  clear() {
    sessionStorage.removeItem(this.stored);
  }

  /** A one-line input whose text is kept. */
  input(name, attributes) {
    const input = h("input", { class: "mono", spellcheck: "false", autocapitalize: "off", ...attributes });
    input.value = this.all()[name] ?? input.value;
    input.addEventListener("input", () => this.set(name, input.value));
    return input;
  }
}

const itemsIn = (text) => text.split(",").map((item) => item.trim()).filter(Boolean);

/** Takes a shard key or an index's key with or without its braces, or only the names of its fields. */
export function keyIn(typed) {
  const field = (item) => {
    const [, name, order = "1"] = KEY_FIELD.exec(item);
    if (item === name && STRAY_ORDER.test(name)) throw new SyntaxError(item);
    return [name, Number(order) || order];
  };
  try {
    return typed.trim().startsWith("{") ? parseTyped(typed) : fromEntries(itemsIn(typed).map(field));
  } catch {
    throw new Error('That is not a key. Write one as status, or as user_id: "hashed", or as {region: 1, user_id: 1}. For a descending index, write created_at: -1.');
  }
}

/** Takes `created_at, paid_at: seconds`, or JSON. A source has units for all its dates or for none. */
export function datesIn(typed) {
  if (/^\s*[[{]/.test(typed)) return parseTyped(typed);
  const dates = itemsIn(typed).map((item) => DATE_FIELD.exec(item).slice(1));
  return dates.some(([, unit]) => unit) ? fromEntries(dates.map(([path, unit = "millis"]) => [path, unit])) : dates.map(([path]) => path);
}

export function datesText(dates) {
  const paths = Array.isArray(dates) ? dates : entries(dates).map(([path]) => path);
  if (paths.some((path) => /[,:"'[{]|^\s|\s$/.test(path))) return stringify(dates);
  return paths.map((path) => (Array.isArray(dates) ? path : `${path}: ${dates[path]}`)).join(", ");
}
