// An answer is text.
import { forKeys, h } from "../labelling/browser/dom.js";
import { CONTROLS, Control } from "./base.js";

CONTROLS.text = class extends Control {
  isWritten = true;

  fits(value) {
    return typeof value === "string";
  }

  fault(value, longestText) {
    return value.length > longestText ? `takes at most ${longestText.toLocaleString("en")} characters` : "";
  }

  draw({ title, type }) {
    const oninput = ({ target }) => type(target.value.trim() ? target.value.toWellFormed() : null);
    const placeholder = forKeys("T to write, Esc to leave, Ctrl+Enter to submit");
    this.box = h("textarea", { name: title, dir: "auto", rows: 2, "aria-labelledby": title, placeholder, oninput });
    return this.box;
  }
};
