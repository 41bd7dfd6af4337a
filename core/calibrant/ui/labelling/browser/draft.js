// The answers being given on one row, until they are submitted. A draft outlasts its tab.
import { controlOf } from "../../kinds/base.js";
import { given } from "./answers.js";

export class Draft {
  #changes;
  #isKept = true;
  #visibleMs = 0;
  #since = performance.now();

  constructor(row, shelf, kept) {
    Object.assign(this, { row, shelf, kept });
    const earlier = kept.get(row);
    // A draft must not undo what was stored since, from another tab or another machine.
    this.#changes = earlier?.over === this.#stored ? earlier : { answers: {} };
    if (this.#changes !== earlier) kept.remove(row);
    this.forgetUnfitting();
  }

  get #stored() {
    const answers = Object.entries(this.shelf.work(this.row).answers);
    return JSON.stringify(answers.filter(([, value]) => value != null));
  }

  get answers() {
    return { ...this.shelf.work(this.row).answers, ...this.#changes.answers };
  }

  get comment() {
    return this.#changes.comment ?? this.shelf.work(this.row).comment;
  }

  get changed() {
    return this.answersChanged || this.commentChanged;
  }

  get answersChanged() {
    const stored = this.shelf.work(this.row).answers;
    const differs = ([task, value]) => JSON.stringify(value) !== JSON.stringify(stored[task] ?? null);
    return Object.entries(this.#changes.answers).some(differs);
  }

  // Whether it holds answers of its own, even if they are those that are stored.
  get touched() {
    return Object.keys(this.#changes.answers).length > 0 || this.commentChanged;
  }

  // Closing the tab would lose it, or leave it on a row that does not come up again.
  get isAtRisk() {
    return this.changed && (!this.#isKept || this.shelf.isDone(this.row));
  }

  get commentChanged() {
    return this.comment.trim() !== this.shelf.work(this.row).comment.trim();
  }

  get seconds() {
    return Math.round(this.#visibleMs + performance.now() - this.#since) / 1000;
  }

  // Time while the tab is hidden is no part of anyone's pace.
  onVisibility() {
    if (document.hidden) this.#visibleMs += performance.now() - this.#since;
    this.#since = performance.now();
  }

  answer(question, value) {
    this.#changes.answers[question.id] = value;
    this.#keep();
  }

  remark(comment) {
    this.#changes.comment = comment;
    this.#keep();
  }

  forgetComment() {
    delete this.#changes.comment;
    this.#keep();
  }

  #keep() {
    if (this.changed) this.#isKept = this.kept.put(this.row, { ...this.#changes, over: this.#stored });
    else this.kept.remove(this.row);
  }

  forgetUnfitting() {
    for (const [task, value] of Object.entries(this.#changes.answers)) {
      const question = this.shelf.questions.find(({ id }) => id === Number(task));
      if (!question || (value !== null && !controlOf(question).fits(value))) delete this.#changes.answers[task];
    }
  }

  // The first reason why this cannot be submitted, or null.
  fault(longestText) {
    const { answers, shelf } = this;
    for (const question of shelf.questions) {
      const value = answers[question.id];
      const missing = value == null;
      const fault = missing ? question.required && "needs an answer" : controlOf(question).fault(value, longestText);
      if (fault) return { question, missing, message: `“${question.name}” ${fault}.` };
    }
    if (shelf.questions.some(({ id }) => answers[id] != null)) return null;
    return { question: shelf.questions[0], missing: true, message: "Answer at least one question, or skip the row." };
  }

  // Only what was touched, so that a label given earlier keeps its time and its guidelines. A comment goes with all.
  get toSend() {
    const { answers } = this;
    const stored = this.shelf.work(this.row).answers;
    const touched = ({ id }) => id in this.#changes.answers || this.commentChanged;
    const questions = this.shelf.questions.filter((one) => touched(one) && (answers[one.id] ?? stored[one.id]) != null);
    return questions.map((question) => given(question, answers[question.id]));
  }

  discard() {
    this.#changes = { answers: {} };
    this.kept.remove(this.row);
  }
}
