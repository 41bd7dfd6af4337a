// Answers, in the form in which the server stores them: an outcome's id, a list of ids, a number, or text.

// Empty where the answer may be given.
export function faultOf(question, value, longestText) {
  if (question.kind === "text") {
    return value.length > longestText ? `takes at most ${longestText.toLocaleString("en")} characters` : "";
  }
  return fits(question, value) ? "" : `takes ${question.takes}`;
}

export function fits(question, value) {
  const offered = (one) => question.options.some((option) => option.value === one);
  if (question.kind === "text") return typeof value === "string";
  if (question.kind === "multi-label") return Array.isArray(value) && value.every(offered);
  if (question.options) return offered(value);
  const steps = question.step ? (value - question.min) / question.step : 0;
  const onStep = Math.abs(steps - Math.round(steps)) < 1e-9;
  return typeof value === "number" && value >= question.min && value <= question.max && onStep;
}

export function inWords(question, value) {
  const name = (one) => question.options?.find((option) => option.value === one)?.name ?? String(one);
  return Array.isArray(value) ? value.map(name).join("; ") || "none of these" : name(value);
}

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

// Ticks or unticks one outcome of a multi-label answer. `null` is "none of these", which is the empty list.
export function toggled(selected, outcome) {
  if (outcome === null) return selected?.length === 0 ? null : [];
  const next = selected?.includes(outcome) ? selected.filter((id) => id !== outcome) : [...(selected ?? []), outcome];
  return next.length ? next.sort((a, b) => a - b) : null;
}

// Unreadable text is kept as it is, so that the form can say what is wrong with it. "1,500" is two numbers, so none.
export function typedNumber(text) {
  const number = Number(text.replace(",", ".").replace("−", "-"));
  if (!text.trim()) return null;
  return Number.isFinite(number) && !/^\W*[1-9]\d{0,2},\d{3}\s*$/.test(text) ? number : text;
}
