// An answer is a number: one of the options where there are few, and otherwise typed or slid.
import { forKeys, h } from "../labelling/browser/dom.js";
import { CONTROLS, Control } from "./base.js";

const hasOwnDigit = ({ value }) => Number.isInteger(value) && value >= 0 && value <= 10;

// Unreadable text is kept as it is, so that the form can say what is wrong with it. "1,500" is two numbers, so none.
function typedNumber(text) {
  const number = Number(text.replace(",", ".").replace("−", "-"));
  if (!text.trim()) return null;
  return Number.isFinite(number) && !/^\W*[1-9]\d{0,2},\d{3}\s*$/.test(text) ? number : text;
}

CONTROLS.scale = class extends Control {
  trimmings = 2;

  get hint() {
    return this.options.filter(({ keyIsName }) => keyIsName).length > 1 ? forKeys("press the number") : "";
  }

  // A point has its own digit wherever it can.
  get options() {
    const points = super.options;
    const digit = (value) => (value < 10 ? String(value) : points[0].value === 0 ? "x" : "0");
    const keyed = points.every(hasOwnDigit) ? points.map((point) => ({ ...point, key: digit(point.value) })) : points;
    return keyed.map((point) => ({ ...point, keyIsName: point.key === point.name }));
  }

  fits(value) {
    const { options, min, max, step } = this.question;
    if (options) return super.fits(value);
    const steps = step ? (value - min) / step : 0;
    return typeof value === "number" && value >= min && value <= max && Math.abs(steps - Math.round(steps)) < 1e-9;
  }

  draw(form) {
    const { options, min, max, step } = this.question;
    if (options) return super.draw(form);
    const common = { "aria-labelledby": form.title, oninput: ({ target }) => form.type(typedNumber(target.value)) };
    const fine = 10 ** Math.floor(Math.log10((max - min) / 100));
    const typed = { name: form.title, inputmode: "decimal", autocomplete: "off", placeholder: "type" };
    this.slider = h("input", { type: "range", min, max, step: step ?? fine, tabindex: -1, ...common });
    this.box = h("input", { ...typed, ...common });
    const ends = [min, max].map((end) => h("small", {}, String(end)));
    return h("div", { class: "number" }, this.box, ends[0], this.slider, ends[1]);
  }

  paint(answer) {
    super.paint(answer);
    if (this.slider) this.slider.value = typeof answer === "number" ? answer : this.question.min;
  }

  press(key, form) {
    if (!this.box || !/^[\d.,-]$/.test(key)) return super.press(key, form);
    this.box.focus();
    this.box.value = key;
    form.type(typedNumber(key));
    return true;
  }
};
