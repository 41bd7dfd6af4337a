// What the annotator can do to a row. Each deed is an entry in the outbox; none waits for the server.
import { given, summary } from "./answers.js";

export class Labeller {
  #undo = [];
  recentSeconds = [];

  constructor(shelf, outbox) {
    Object.assign(this, { shelf, outbox });
  }

  // Each of these returns a few words on what was done.
  save(draft) {
    const said = summary(this.shelf.questions, draft.answers);
    const revised = this.shelf.isDone(draft.row);
    if (revised && !draft.changed) return "";
    if (!revised) this.recentSeconds.push(draft.seconds);
    const seconds = revised ? null : draft.seconds;
    this.#enter(draft.row, { answers: draft.toSend, comment: draft.comment, skipped: false, seconds });
    draft.discard();
    return `${revised ? "Changed to" : "Labelled"}: ${said}`;
  }

  skip(draft) {
    if (this.shelf.isDone(draft.row)) return "";
    this.#enter(draft.row, { answers: [], comment: draft.comment, skipped: true });
    return "Skipped";
  }

  flag(row) {
    const flagged = !this.shelf.work(row).flagged;
    this.outbox.add({ row, flagged });
    return flagged ? "Flagged. Press C to say why" : "Flag removed";
  }

  undo() {
    const last = this.#undo.pop();
    if (!last) return "Nothing to undo";
    this.outbox.add(last.entry);
    this.shelf.visit(last.entry.row);
    return `Undone: ${last.said}`;
  }

  #enter(row, fields) {
    const { questions } = this.shelf;
    const before = this.shelf.work(row);
    const touched = questions.filter(({ id }) => fields.answers.some(({ task }) => task === id));
    const answers = touched.map((question) => given(question, before.answers[question.id]));
    this.outbox.add({ row, ...fields });
    const said = fields.skipped ? "skip" : summary(questions, this.shelf.work(row).answers);
    // The comment stays: it took longer to write than the label did.
    this.#undo.push({ entry: { row, answers, skipped: before.skipped }, said });
  }
}
