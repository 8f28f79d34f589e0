// Builds elements. A string always becomes a text node, so that nothing from the data is ever markup.

const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit", "onkeydown", "onpointerdown", "onpointermove"];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value !== false && value != null) set(element, name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null) element.append(child);
  }
  return element;
}

function set(element, name, value) {
  // The content security policy allows the object model, but not the attribute.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

/** Children may be nested lists, in which false and null stand for nothing. */
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Gives an element these children. It changes only what differs, so focus, selection and scrolling stay. */
export const update = (element, ...children) => patchChildren(element, h("div", {}, children));

function patchChildren(element, model) {
  const wanted = [...model.childNodes];
  const present = [...element.childNodes];
  present.slice(wanted.length).forEach((node) => node.remove());
  wanted.forEach((node, i) => (i < present.length ? patch(present[i], node) : element.append(node)));
}

function patch(node, model) {
  // A node that stands for another thing is replaced, or a focused button would change its meaning.
  if (node.nodeName !== model.nodeName || node.dataset?.id !== model.dataset?.id) {
    node.replaceWith(model);
  } else if (node instanceof Text) {
    if (node.data !== model.data) node.data = model.data;
  } else {
    // What the reader has unfolded stays so, for as long as it says the same.
    if (node instanceof HTMLDetailsElement && node.textContent === model.textContent) model.open = node.open;
    for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
    for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) set(node, name, value);
    for (const name of HANDLERS) node[name] = model[name];
    patchChildren(node, model);
  }
}
