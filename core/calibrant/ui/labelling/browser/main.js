// Streamlit calls the default export each time the server answers. Only the first call sets anything up.
import { handleKey } from "./keys.js";
import { Session } from "./session.js";

const mounts = new WeakMap();

export default function connect({ parentElement, data, setStateValue }) {
  const element = parentElement.querySelector("#screen");
  const fresh = !mounts.has(element);
  if (fresh) mounts.set(element, mount(element, data.seat));
  const { session, unmount } = mounts.get(element);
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
  const on = (target, type, listener) => target.addEventListener(type, listener, { capture: true, signal: stop.signal });

  showSeat(screen, seat);
  on(window, "keydown", (event) => element.isConnected && handleKey(event, screen));
  for (const type of ["keydown", "pointermove", "wheel"]) on(window, type, () => (link.activeAt = performance.now()));
  on(element, "click", (event) => handleClick(event, screen));
  on(element, "mousedown", (event) => keepKeysWorking(event, screen));
  on(document, "visibilitychange", () => {
    screen.draft?.onVisibility();
    if (!document.hidden) link.soon();
  });
  on(window, "beforeunload", (event) => outbox.survivesReload || event.preventDefault());
  const watcher = new MutationObserver(dismissConnectionDialog);
  watcher.observe(document.body, { childList: true });

  const unmount = () => {
    stop.abort();
    watcher.disconnect();
    link.close();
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

// When the server is away, Streamlit covers the page with a dialog. This screen works on, and says so itself.
function dismissConnectionDialog() {
  for (const dialog of document.querySelectorAll("[role=dialog]")) {
    if (dialog.textContent.includes("Connection error")) dialog.querySelector("[aria-label=Close]")?.click();
  }
}
