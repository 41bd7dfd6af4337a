// Leaving the screen by a link or by closing the tab. What is waiting goes to the server first, if it is there.

const LINK_WAITS_MS = 3000;

export function guardLeaving(session, on) {
  const { screen, outbox, link } = session;
  let heldLink = null;

  // The screen's own line to the server ends with the page, and the next page should show the last label too.
  async function holdLink(event) {
    const anchor = event.composedPath().find((node) => node.matches?.("a[href]"));
    if (!anchor || anchor === heldLink || event.ctrlKey || event.metaKey || event.shiftKey) return;
    screen.saveEdits();
    if (!outbox.entries.length || link.away) return;
    event.preventDefault();
    event.stopPropagation();
    const until = performance.now() + LINK_WAITS_MS;
    while (outbox.entries.length && performance.now() < until) await new Promise((go) => setTimeout(go, 20));
    heldLink = anchor;
    anchor.click();
    heldLink = null;
  }

  on(window, "click", holdLink);
  on(window, "pointerdown", (event) => event.composedPath().includes(screen.element) || screen.saveEdits());
  on(document, "visibilitychange", () => document.hidden && screen.saveEdits());
  on(window, "pagehide", () => screen.leave());
  on(window, "beforeunload", (event) => {
    screen.saveEdits();
    if (outbox.entries.length || screen.draft?.isAtRisk) event.preventDefault();
  });
}
