// The screen: turns commands into deeds, and draws the result.
import { Dialogs, guidelineViews } from "./dialogs.js";
import { fill, h, keycap } from "./dom.js";
import { Draft } from "./draft.js";
import { Form } from "./form.js";
import { Kept } from "./kept.js";
import { COMMANDS } from "./keys.js";
import { Labeller } from "./labeller.js";
import { scrollCard, showCard } from "./reading.js";
import { showProgress, showRest, showSaving } from "./status.js";

const NEEDS_A_ROW = ["skip", "flag", "comment", "write", "previousQuestion", "nextQuestion"];
const GLANCE_MS = 400;

export class LabellingScreen {
  draft = null;
  #card = null;
  #strayKeyAt = -Infinity;

  constructor(element, session, seat) {
    Object.assign(this, { element, session, shelf: session.shelf });
    this.drafts = new Kept(seat, "drafts", "sessionStorage");
    this.labeller = new Labeller(this.shelf, session.outbox);
    this.form = new Form(this.part("questions"), {
      onAnswer: (complete) => this.#onAnswer(complete),
      onMove: () => this.#showGuidance(),
    });
    this.dialogs = new Dialogs(element.querySelector("dialog"), this.shelf, {
      fetch: () => session.link.soon(),
      visit: (row) => this.#leaveFor(() => this.shelf.visit(row)),
    });
    const button = ({ action, keys, cap, button: name }) =>
      h("button", { "data-action": action, "aria-keyshortcuts": keys[0] }, keycap(cap ?? keys[0]), name);
    fill(this.part("actions"), COMMANDS.filter((command) => command.button).map(button));
  }

  part = (id) => this.element.querySelector(`#${id}`);

  takeFocus() {
    this.element.focus({ preventScroll: true });
  }

  run(action) {
    if (!this.shelf.progress || (!this.draft && NEEDS_A_ROW.includes(action))) return;
    this.#actions[action]();
  }

  // A key pressed while there was no row is ignored, and so are those close behind it, on a row that nobody has read.
  press(key) {
    const now = performance.now();
    if (this.draft && now - this.#strayKeyAt > GLANCE_MS) return this.form.press(key);
    if (!this.draft && /^\d$/.test(key)) this.#strayKeyAt = now;
    return false;
  }

  #actions = {
    submit: () => (this.draft ? this.#submit() : this.session.returnSkipped()),
    skip: () => this.#finish(this.labeller.skip(this.draft)),
    flag: () => this.#done(this.labeller.flag(this.draft.row)),
    undo: () => this.#done(this.labeller.undo(), true),
    back: () => this.#leaveFor(() => this.shelf.step(-1) || this.#echo("This is as far back as it goes. L lists all.")),
    forward: () => this.#leaveFor(() => this.shelf.step(1)),
    previousQuestion: () => this.#moveQuestion(-1),
    nextQuestion: () => this.#moveQuestion(1),
    pageDown: () => scrollCard(this.part("reading"), 0.8),
    pageUp: () => scrollCard(this.part("reading"), -0.8),
    write: () => this.form.write(),
    comment: () => this.#showComment(true).focus(),
    guidelines: () => this.dialogs.guidelines(this.session.guidelines),
    history: () => this.dialogs.history(),
    format: () => this.session.toggleFormat(),
    help: () => this.dialogs.help(),
  };

  // With one question, one key labels the row.
  get #oneKey() {
    const [first, ...others] = this.shelf.questions;
    return !others.length && first.options !== null && first.kind !== "multi-label";
  }

  #onAnswer(complete) {
    this.part("fault").textContent = "";
    if (complete && this.#oneKey) return this.#submit();
    if (complete) this.form.moveTo(this.form.active + 1);
    return this.#showControls();
  }

  #moveQuestion(by) {
    if (this.shelf.questions.length > 1) this.form.moveTo(this.form.active + by);
    else scrollCard(this.part("reading"), by * 0.2);
  }

  #submit() {
    const fault = this.draft.fault(this.session.longestText);
    if (!fault) return this.#finish(this.labeller.save(this.draft));
    // From an answered question to an open one, Enter simply leads on.
    const leadsOn = fault.missing && fault.question.id !== this.form.question.id;
    this.part("fault").classList.toggle("quiet", leadsOn);
    this.part("fault").textContent = fault.message;
    return this.form.moveTo(this.shelf.questions.indexOf(fault.question));
  }

  #finish(said) {
    this.shelf.advance();
    this.#done(said, true);
  }

  // A change to a labelled row is saved on leaving it, as people expect of something that looks saved.
  #leaveFor(move) {
    const { draft } = this;
    if (draft?.changed && this.shelf.isDone(draft.row)) {
      if (draft.fault(this.session.longestText)) return this.#submit();
      this.#echo(this.labeller.save(draft));
    }
    move();
    return this.#done();
  }

  #done(said, afresh = false) {
    if (said !== undefined) this.#echo(said);
    this.draw(afresh);
    this.session.link.soon();
  }

  #echo(said) {
    this.part("echo").textContent = said;
  }

  // `afresh` builds the form again even if the row is the same.
  draw(afresh = false) {
    const { shelf, session } = this;
    showSaving(this.part("saving"), session.outbox, session);
    if (!shelf.progress) return;
    const card = shelf.questions.length ? (shelf.cards.get(shelf.row) ?? null) : null;
    showProgress(this.part, shelf.counts, this.labeller.recentSeconds);
    this.part("work").hidden = !card;
    this.part("rest").hidden = Boolean(card);
    this.element.dataset.row = card ? shelf.row : "";
    if (card && card !== this.#card) showCard(this.part("reading"), card);
    this.#card = card;
    if (!card) {
      this.draft = null;
      showRest(this.part("rest"), shelf, session);
    } else if (afresh || this.draft?.row !== shelf.row) this.#openRow();
    else this.form.paint();
    this.#showControls();
  }

  #openRow() {
    const sameRow = this.draft?.row === this.shelf.row;
    const typingIn = sameRow && this.element.getRootNode().activeElement?.name;
    if (!this.dialogs.isOpen) this.takeFocus();
    if (!sameRow) this.draft = new Draft(this.shelf.row, this.shelf, this.drafts);
    this.draft.forgetUnfitting();
    this.part("fault").textContent = "";
    this.#newCommentBox(typingIn === "comment");
    this.form.show(this.shelf.questions, this.draft);
    // If the tasks change in mid-sentence, the rest of the sentence must not be taken for commands.
    if (typingIn) this.element.querySelector(`[name=${typingIn}]`)?.focus();
  }

  #newCommentBox(shown) {
    const oninput = (event) => {
      this.draft.remark(event.target.value.toWellFormed());
      this.#showControls();
    };
    const placeholder = "Goes with your label. Esc to leave";
    const box = h("textarea", {
      name: "comment",
      dir: "auto",
      maxlength: this.session.longestText,
      placeholder,
      oninput,
    });
    box.value = this.draft.comment;
    fill(this.part("comment"), "Comment", box);
    this.#showComment(shown || Boolean(box.value));
  }

  #showComment(shown) {
    this.part("comment").hidden = !shown;
    return this.part("comment").lastChild;
  }

  #showGuidance() {
    const views = guidelineViews(this.session.guidelines, [this.form.question]);
    const text = views.map((view) => view.textContent).join();
    if (text !== this.guidanceShown) fill(this.part("guidance"), views).hidden = !views.length;
    this.guidanceShown = text;
  }

  #showControls() {
    const work = this.draft && this.shelf.work(this.draft.row);
    const pressed = { flag: Boolean(work?.flagged), format: this.session.formatted };
    for (const button of this.part("actions").children) {
      const { action } = button.dataset;
      button.disabled = !work && NEEDS_A_ROW.includes(action);
      if (action in pressed) button.setAttribute("aria-pressed", pressed[action]);
    }
    if (!work) return;
    const done = this.shelf.isDone(this.draft.row);
    const badges = [done && "Labelled by you", work.skipped && "Skipped", work.flagged && "⚑ Flagged"];
    const way = this.shelf.revisiting && h("button", { "data-action": "forward" }, keycap("→"), "Forward");
    fill(
      this.part("badges"),
      badges.map((badge) => badge && h("span", {}, badge)),
      way,
    );
    const name = done ? (this.draft.changed ? "Save the change" : "Keep, and carry on") : "Submit";
    if (this.part("submit").firstChild?.textContent !== name) fill(this.part("submit"), name, keycap("Enter"));
    this.part("submit").hidden = this.#oneKey && !done;
  }
}
