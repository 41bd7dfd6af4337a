// Streamlit calls the default export each time the server answers. Only the first call sets anything up.
import { handleKey } from "./keys.js";
import { Session } from "./session.js";

const mounts = new WeakMap();

export default function connect({ parentElement, key, data, setStateValue }) {
  const fresh = mounts.get(parentElement)?.key !== key;
  if (fresh) {
    // One outbox must never be sent for another project or person, even if Streamlit reuses the element.
    mounts.get(parentElement)?.unmount();
    const template = parentElement.querySelector("template");
    const element = template.parentNode.appendChild(document.importNode(template.content, true).firstElementChild);
    mounts.set(parentElement, { key, element, ...mount(element, data.seat) });
  }
  const { element, session, unmount } = mounts.get(parentElement);
  session.link.post = (request) => setStateValue("request", request);
  if (fresh) session.start(data.reply);
  else session.receive(data.reply);
  // Streamlit also calls this for a reply that was overtaken by the next, when the screen is still in use.
  return () => setTimeout(() => element.isConnected || unmount());
}

function mount(element, seat) {
  const session = new Session(element, seat);
  const { screen, link, outbox } = session;
  const stop = new AbortController();
  const on = (target, type, listener) =>
    target.addEventListener(type, listener, { capture: true, signal: stop.signal });

  showSeat(screen, seat);
  on(window, "keydown", (event) => element.isConnected && handleKey(event, screen));
  for (const type of ["keydown", "pointermove", "wheel"]) on(window, type, () => (link.activeAt = performance.now()));
  on(element, "click", (event) => handleClick(event, screen));
  on(element, "mousedown", (event) => keepKeysWorking(event, screen));
  on(document, "visibilitychange", () => {
    screen.draft?.onVisibility();
    if (!document.hidden) link.soon();
  });
  // Another window may have labelled the next rows meanwhile.
  on(window, "focus", (event) => event.target === window && link.soon());
  on(window, "beforeunload", (event) => outbox.survivesReload || event.preventDefault());

  const unmount = () => {
    stop.abort();
    link.close();
    element.remove();
  };
  return { session, unmount };
}

function showSeat(screen, seat) {
  screen.part("project").textContent = seat.project;
  const annotator = Object.assign(screen.part("annotator"), { textContent: seat.annotator });
  if (!seat.may_switch) return;
  annotator.href = `?${new URLSearchParams({ project: seat.project, annotator: "" })}`;
  annotator.title = "Label under another name";
}

function handleClick(event, screen) {
  const action = event.target.closest("[data-action]")?.dataset.action;
  const leadsOn = ["submit", "skip"].includes(action) || event.target.closest(".single [role=radio]");
  // The second half of a double click would land on the next row.
  if (event.detail > 1 && leadsOn) event.stopPropagation();
  else if (action) screen.run(action);
}

// A clicked button would otherwise keep the focus, and take the next Enter or Space for itself.
function keepKeysWorking(event, screen) {
  if (!event.target.closest("button") || screen.dialogs.isOpen) return;
  event.preventDefault();
  screen.takeFocus();
}
