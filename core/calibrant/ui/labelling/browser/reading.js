// The row itself. Inputs and outputs scroll apart, so that a long source never pushes what is judged out of sight.
import { fill, h } from "./dom.js";

export function showCard(reading, card) {
  const pane = (cells, role) => {
    const abreast = role === "outputs" && cells.length > 1;
    const twoChats = abreast && cells.length === 2 && cells.every(({ turns }) => turns);
    const attributes = { class: `pane ${role}`, tabindex: 0, role: "group", "aria-label": role };
    const views = twoChats ? chatsView(cells) : h("div", { class: abreast && "abreast" }, cells.map(cellView));
    return cells.length > 0 && h("div", attributes, views);
  };
  fill(reading, pane(card.inputs, "inputs"), pane(card.outputs, "outputs"));
}

function cellView(cell) {
  return h("article", { class: "cell" }, h("h2", {}, h("bdi", {}, cell.name)), cellBody(cell));
}

function cellBody(cell) {
  return cell.turns ? cell.turns.map((turn) => turnView(turn)) : partsView(cell.parts);
}

// Two chats, turn beside turn. What both say alike is shown once, so that the eye goes to where they differ.
function chatsView(chats) {
  const pairs = Array.from({ length: Math.max(...chats.map(({ turns }) => turns.length)) }, (_, place) => {
    const [left, right] = chats.map(({ turns }) => turns[place]);
    if (JSON.stringify(left) === JSON.stringify(right)) return [turnView(left, "the same in both", "shared")];
    return chats.map(({ name, turns }) => (turns[place] ? turnView(turns[place], name) : h("div")));
  });
  return h(
    "div",
    { class: "chats" },
    chats.map(({ name }) => h("h2", {}, h("bdi", {}, name))),
    pairs.flat(),
  );
}

function turnView(turn, whose = "", style = "") {
  const notes = [whose, turn.label].filter(Boolean).map((note) => h("small", {}, ` · ${note}`));
  const title = h("h3", {}, turn.role, notes);
  return h("div", { class: `turn ${style}`, "data-role": turn.role.toLowerCase() }, title, partsView(turn.parts));
}

function partsView(parts) {
  if (!parts.some(({ text, html, label }) => (html ?? text).trim() || label)) return h("div", { class: "blank" }, "empty");
  return parts.flatMap((part) =>
    part.form === "image"
      ? part.text && h("img", { src: part.text, alt: part.label }) // always a data URL, so nothing is fetched
      : [part.label && h("div", { class: "label" }, part.label), textView(part)],
  );
}

function textView({ form, text, html }) {
  if (form !== "text") return text && h("pre", { class: form }, text);
  if (html === undefined) return h("div", { class: "text" }, text);
  const view = h("div", { class: "formatted", dir: "auto" });
  view.innerHTML = html; // made by the server's Markdown parser, which escapes all HTML and makes no links or images
  return view;
}

// Scrolls the inputs to their end and then the outputs, or the other way round for a negative share of a pane's height.
export function scrollCard(work, share) {
  const panes = [...work.querySelectorAll(".pane"), work]; // in a narrow window, the whole column scrolls
  const room = (pane) => (share > 0 ? pane.scrollHeight - pane.clientHeight - pane.scrollTop : pane.scrollTop);
  const pane = (share > 0 ? panes : panes.reverse()).find((candidate) => room(candidate) > 1);
  pane?.scrollBy({ top: share * pane.clientHeight });
}
