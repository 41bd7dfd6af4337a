// What the labelling screen needs to know about a kind of task. As it stands, a control offers one of some options.
// A value has the form in which the server stores it, and null is no answer.
import { h, keycap } from "../labelling/browser/dom.js";

const OPTION_KEYS = [..."1234567890qweryiopadhvx"]; // no letter that is a command
const LINE = 44; // in characters

// By the kind's `type`. Each control's file adds its own.
export const CONTROLS = {};

export const controlOf = (question) => new CONTROLS[question.kind](question);

export class Control {
  role = "radio"; // of each option
  trimmings = 6; // the characters that an option's padding, key and tick box take
  isWritten = false; // whether an answer is written, which takes longer than a label

  constructor(question) {
    this.question = question;
  }

  get hint() {
    return "";
  }

  // Whether one key gives a whole answer.
  get oneKey() {
    return this.role === "radio" && this.question.options !== null;
  }

  fits(value) {
    return this.question.options.some((option) => option.value === value);
  }

  // Empty where the answer may be given.
  fault(value) {
    return this.fits(value) ? "" : `takes ${this.question.takes}`;
  }

  inWords(value) {
    return this.question.options?.find((option) => option.value === value)?.name ?? String(value);
  }

  // Each option with its key.
  get options() {
    return (this.question.options ?? []).map((option, place) => ({ ...option, key: OPTION_KEYS[place] }));
  }

  // The answer once an option is picked, and whether that ends the question. A second pick clears, where it may.
  picked(before, value, mayClear) {
    return before === value && mayClear ? [null, false] : [value, true];
  }

  // Its element. `form.pick(value)` picks an option, `form.type(value)` sets the answer, `form.title` is a label's id.
  draw(form) {
    this.buttons = this.options.map((option) => ({ ...option, button: this.button(option, form) }));
    // As many equal columns as the longest name allows, and no more than it takes to fill the lines evenly.
    const longest = Math.max(...this.buttons.map(({ name }) => name.length));
    const fit = Math.max(1, Math.floor(LINE / (longest + this.trimmings)));
    const columns = Math.ceil(this.buttons.length / Math.ceil(this.buttons.length / fit));
    const buttons = this.buttons.map(({ button }) => button);
    return h("div", { class: `options ${this.question.kind}`, style: `--columns: ${columns}` }, buttons);
  }

  button({ value, name, key, keyIsName }, form) {
    const attributes = { class: "option", role: this.role, "aria-keyshortcuts": key, onclick: () => form.pick(value) };
    return h("button", attributes, key && !keyIsName && keycap(key), h("bdi", {}, name));
  }

  paint(answer) {
    for (const { button, value } of this.buttons ?? []) button.setAttribute("aria-checked", this.holds(answer, value));
    if (this.box && !this.box.matches(":focus")) this.box.value = answer ?? "";
  }

  holds(answer, value) {
    return answer === value;
  }

  // Whether the key means something here.
  press(key, form) {
    const option = this.options.find((candidate) => candidate.key === key);
    if (option) form.pick(option.value);
    return Boolean(option);
  }
}
