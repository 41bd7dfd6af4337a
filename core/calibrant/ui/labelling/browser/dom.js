// Building elements. Strings always become text nodes, so nobody's text is ever read as HTML.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const keycap = (key) => h("kbd", { "aria-hidden": "true" }, key.length === 1 ? key.toUpperCase() : key);

// A hint about keys is no use on a touch screen.
export const forKeys = (hint) => (matchMedia("(pointer: coarse)").matches ? "" : hint);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
