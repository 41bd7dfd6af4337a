// An answer is a list of outcomes' ids. The option `null` is "none of these", which is the empty list.
import { forKeys } from "../labelling/browser/dom.js";
import { CONTROLS, Control } from "./base.js";

CONTROLS["multi-label"] = class extends Control {
  role = "checkbox";
  trimmings = 9;

  get hint() {
    return `all that apply${forKeys(", then Enter")}`;
  }

  get options() {
    const outcomes = super.options;
    return [...outcomes, { value: null, name: "None of these", key: outcomes.length < 10 ? "0" : "n" }];
  }

  fits(value) {
    return Array.isArray(value) && value.every((id) => super.fits(id));
  }

  inWords(value) {
    return value.map((id) => super.inWords(id)).join("; ") || "none of these";
  }

  picked(before, outcome) {
    if (outcome === null) return [before?.length === 0 ? null : [], false];
    const next = before?.includes(outcome) ? before.filter((id) => id !== outcome) : [...(before ?? []), outcome];
    return [next.length ? next.sort((a, b) => a - b) : null, false];
  }

  holds(answer, outcome) {
    return Array.isArray(answer) && (outcome === null ? answer.length === 0 : answer.includes(outcome));
  }
};
