// The row itself. Inputs and outputs scroll apart, so that a long source never pushes what is judged out of sight.
import { fill, h } from "./dom.js";

export function showCard(reading, card) {
  const pane = (cells, role) => {
    const layout = role === "outputs" && cells.length > 1 ? "abreast" : "";
    const attributes = { class: `pane ${role} ${layout}`, tabindex: 0, role: "group", "aria-label": role };
    return cells.length > 0 && h("div", attributes, cells.map(cellView));
  };
  fill(reading, pane(card.inputs, "inputs"), pane(card.outputs, "outputs"));
}

function cellView(cell) {
  return h("article", { class: "cell" }, h("h2", {}, h("bdi", {}, cell.name)), cellBody(cell));
}

function cellBody(cell) {
  if (cell.form === "json") return h("pre", { class: "json" }, cell.text);
  if (cell.form === "text") return textView(cell);
  return cell.turns.map((turn) =>
    h("div", { class: "turn", "data-role": turn.role.toLowerCase() }, h("h3", {}, turn.role), textView(turn)),
  );
}

function textView({ text, html }) {
  if (html === undefined) return text.trim() ? h("div", { class: "text" }, text) : h("div", { class: "blank" }, "empty");
  const view = h("div", { class: "formatted", dir: "auto" });
  view.innerHTML = html; // made by the server's Markdown parser, which escapes all HTML and makes no links or images
  return view;
}

// Scrolls the inputs to their end and then the outputs, or the other way round for a negative share of a pane's height.
export function scrollCard(reading, share) {
  const panes = [...reading.querySelectorAll(".pane")];
  const room = (pane) => (share > 0 ? pane.scrollHeight - pane.clientHeight - pane.scrollTop : pane.scrollTop);
  const pane = (share > 0 ? panes : panes.reverse()).find((candidate) => room(candidate) > 1);
  pane?.scrollBy({ top: share * pane.clientHeight });
}
