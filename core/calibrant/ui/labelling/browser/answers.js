// A row's answers, by the id of their question.
import { controlOf } from "../../kinds/base.js";

const inWords = (question, value) => controlOf(question).inWords(value);

export function summary(questions, answers) {
  const answered = questions.filter((question) => answers[question.id] != null);
  return answered.map((question) => inWords(question, answers[question.id])).join(" · ");
}

// An answer as an entry holds it, with the task as it stands on screen.
export function given(question, value) {
  const { id: task, kind, guidelines_version } = question;
  const said = `${question.name}: ${value == null ? "no answer" : inWords(question, value)}`;
  return { task, kind, guidelines_version, value: value ?? null, said };
}

export function isDone(questions, answers) {
  const answered = (question) => answers[question.id] != null;
  return questions.some(answered) && questions.every((question) => !question.required || answered(question));
}
