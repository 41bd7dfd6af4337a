// Keeps the screen on the page. After a restart, Streamlit may throw the whole page away and draw it again, seconds
// later. The screen waits that out in a holder of its own, in the same place, so that typing simply goes on.
import { h } from "./dom.js";

export class Holder {
  #shelter = null;
  #focused = null;
  #scrolled = new Map();
  #place;

  // What an element forgets when it leaves the page has to be noted beforehand.
  constructor(element, signal) {
    this.element = element;
    const listen = (type, listener) => element.addEventListener(type, listener, { capture: true, signal });
    listen("focusin", ({ target }) => (this.#focused = target));
    listen("scroll", ({ target }) => {
      for (const gone of this.#scrolled.keys()) if (!element.contains(gone)) this.#scrolled.delete(gone);
      this.#scrolled.set(target, target.scrollTop);
    });
  }

  get sheltered() {
    return this.#shelter !== null;
  }

  // Notes where the screen stands and what it inherits there, while that is still known.
  notePlace() {
    const { left, top, width } = this.element.getBoundingClientRect();
    const inherited = getComputedStyle(this.element);
    const styles = [...this.element.getRootNode().querySelectorAll("style")];
    const names = new Set(styles.flatMap((style) => style.textContent.match(/--(st|header)-[\w-]+/g) ?? []));
    const theme = [...names].map((name) => [name, inherited.getPropertyValue(name)]);
    this.#place = { box: `left: ${left}px; top: ${top}px; width: ${width}px`, styles, theme };
  }

  shelter() {
    const { box, styles, theme } = this.#place;
    const shelter = document.body.appendChild(h("div", { style: `position: fixed; z-index: 100; ${box}` }));
    for (const [name, value] of theme) if (value) shelter.style.setProperty(name, value);
    shelter.attachShadow({ mode: "open" }).append(...styles.map((style) => style.cloneNode(true)));
    this.moveTo(shelter.shadowRoot);
    this.#shelter = shelter;
  }

  moveTo(parent) {
    const { element } = this;
    const focusIsOurs = element.matches(":focus-within") || document.activeElement === document.body;
    const [focused, dialog] = [this.#focused, element.querySelector("dialog[open]")];
    const caret = focused?.selectionStart == null ? null : [focused.selectionStart, focused.selectionEnd];
    parent.append(element);
    this.#shelter?.remove();
    this.#shelter = null;
    dialog?.removeAttribute("open");
    dialog?.showModal();
    if (focusIsOurs) focused?.focus({ preventScroll: true });
    if (caret) focused.setSelectionRange(...caret, focused.selectionDirection);
    for (const [scrolled, top] of this.#scrolled) scrolled.scrollTop = top;
  }

  remove() {
    this.element.remove();
    this.#shelter?.remove();
  }
}
