// The questions on screen, and which of them the digit keys answer.
import { toggled, typedNumber } from "./answers.js";
import { fill, forKeys, h, keycap } from "./dom.js";

const OPTION_KEYS = [..."1234567890qweryiopadhvx"]; // no letter that is a command
const LINE = 44; // in characters, as are the trimmings of an option: its padding, key and tick box
const TRIMMINGS = { scale: 2, choice: 6, "multi-label": 9 };
const isWhole = ({ value }) => Number.isInteger(value) && value >= 0 && value <= 10;

// Each option with its key. A point on a scale has its own digit wherever it can.
function keyedOptions({ kind, options }) {
  if (!options) return [];
  if (kind === "scale" && options.every(isWhole)) {
    const ten = options[0].value === 0 ? "x" : "0";
    return options.map((option) => ({ ...option, key: option.value === 10 ? ten : String(option.value) }));
  }
  const keyed = options.map((option, place) => ({ ...option, key: OPTION_KEYS[place] }));
  const none = { value: null, name: "None of these", key: options.length < 10 ? "0" : "n" };
  return kind === "multi-label" ? [...keyed, none] : keyed;
}

// As many equal columns as the longest name allows, and no more than it takes to fill the lines evenly.
function optionsView({ kind }, options) {
  const longest = Math.max(...options.map(({ name }) => name.length));
  const fit = Math.max(1, Math.floor(LINE / (longest + TRIMMINGS[kind])));
  const columns = Math.ceil(options.length / Math.ceil(options.length / fit));
  return h(
    "div",
    { class: `options ${kind}`, style: `--columns: ${columns}` },
    options.map(({ button }) => button),
  );
}

function hintFor({ kind, required }, options) {
  const ownKeys = options.filter(({ key, name }) => key === name).length > 1;
  const hints = {
    "multi-label": `all that apply${forKeys(", then Enter")}`,
    scale: ownKeys && forKeys("press the number"),
  };
  return [!required && "optional", hints[kind]].filter(Boolean).join("; ");
}

export class Form {
  #fields = [];
  active = 0;

  // `onAnswer(complete)` says whether the answer ends its question; `onMove` follows a change of the active question.
  constructor(element, { onAnswer, onMove }) {
    Object.assign(this, { element, onAnswer, onMove });
  }

  get question() {
    return this.#fields[this.active]?.question;
  }

  // Built anew for each row, so that nothing typed on one row, not even a text box's undo history, reaches the next.
  show(questions, draft) {
    this.draft = draft;
    this.#fields = questions.map((question, place) => this.#field(question, place));
    fill(this.element, ...this.#fields.map((field) => field.element));
    this.element.classList.toggle("single", questions.length === 1);
    this.element.scrollTop = 0;
    this.paint();
    const { answers } = draft;
    const open = questions.findIndex((question) => question.required && answers[question.id] == null);
    this.moveTo(Math.max(0, open), open >= 0);
  }

  paint() {
    const { answers } = this.draft;
    for (const { question, element, options, box, slider } of this.#fields) {
      const value = answers[question.id] ?? null;
      element.classList.toggle("answered", value !== null);
      for (const { button, value: own } of options) {
        const inList = Array.isArray(value) && (own === null ? value.length === 0 : value.includes(own));
        button.setAttribute("aria-checked", inList || (own !== null && own === value));
      }
      if (box && !box.matches(":focus")) box.value = value ?? "";
      if (slider) slider.value = typeof value === "number" ? value : question.min;
    }
  }

  // A text box takes the focus only if it must be filled; otherwise Enter could not submit.
  moveTo(place, typing = true) {
    this.active = Math.min(Math.max(place, 0), this.#fields.length - 1);
    this.#fields.forEach(({ element }, at) => element.classList.toggle("active", at === this.active));
    const { element, question, box } = this.#fields[this.active];
    if (this.#fields.length > 1) element.scrollIntoView({ block: "nearest" });
    if (typing && question.kind === "text" && question.required) box.focus();
    this.onMove();
  }

  // Whether the key means something to the active question.
  press(key) {
    const field = this.#fields[this.active];
    const option = field.options.find((candidate) => candidate.key === key);
    if (option) {
      this.#pick(field.question, option.value);
    } else if (field.slider && /^[\d.,-]$/.test(key)) {
      field.box.focus();
      field.box.value = key;
      field.box.dispatchEvent(new Event("input"));
    } else return false;
    return true;
  }

  write() {
    const fromActive = [...this.#fields.slice(this.active), ...this.#fields];
    fromActive.find(({ question }) => question.kind === "text")?.box.focus();
  }

  #pick(question, value) {
    const before = this.draft.answers[question.id];
    if (question.kind === "multi-label") return this.#set(question, toggled(before, value), false);
    const cleared = before === value && !question.required && this.#fields.length > 1;
    return this.#set(question, cleared ? null : value, !cleared);
  }

  #set(question, value, complete) {
    this.draft.answer(question, value);
    this.paint();
    this.onAnswer(complete);
  }

  #field(question, place) {
    const title = `question-${question.id}`;
    const options = keyedOptions(question).map((option) => ({ ...option, button: this.#button(question, option) }));
    const { box, slider, control } = question.options
      ? { control: optionsView(question, options) }
      : this.#typed(question, title);
    const activate = () => place !== this.active && this.moveTo(place, false);
    const role = question.options && question.kind !== "multi-label" ? "radiogroup" : "group";
    const element = h(
      "div",
      { class: "question", role, "aria-labelledby": title, onfocusin: activate },
      h("h2", { id: title }, h("bdi", {}, question.name), " ", h("small", {}, hintFor(question, options))),
      control,
    );
    element.addEventListener("click", activate, { capture: true });
    return { question, element, options, box, slider };
  }

  #button(question, { value, name, key }) {
    const role = question.kind === "multi-label" ? "checkbox" : "radio";
    return h(
      "button",
      { class: "option", role, "aria-keyshortcuts": key, onclick: () => this.#pick(question, value) },
      key && !(question.kind === "scale" && key === name) && keycap(key),
      h("bdi", {}, name),
    );
  }

  #typed(question, title) {
    const onInput = (read) => (event) => this.#set(question, read(event.target.value), false);
    if (question.kind === "text") {
      const oninput = onInput((text) => (text.trim() ? text.toWellFormed() : null));
      const placeholder = forKeys("T to write, Esc to leave, Ctrl+Enter to submit");
      const box = h("textarea", { name: title, dir: "auto", rows: 2, "aria-labelledby": title, placeholder, oninput });
      return { box, control: box };
    }
    const { min, max, step } = question;
    const common = { "aria-labelledby": title, oninput: onInput(typedNumber) };
    const fine = 10 ** Math.floor(Math.log10((max - min) / 100));
    const slider = h("input", { type: "range", min, max, step: step ?? fine, tabindex: -1, ...common });
    const box = h("input", { name: title, inputmode: "decimal", autocomplete: "off", placeholder: "type", ...common });
    const ends = [min, max].map((end) => h("small", {}, String(end)));
    return { box, slider, control: h("div", { class: "number" }, box, ends[0], slider, ends[1]) };
  }
}
