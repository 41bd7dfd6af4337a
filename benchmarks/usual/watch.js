// From the next press of the mouse: the seconds until the window's contents stopped changing, and until all was drawn.
async (awaitsScreen) => {
  await new Promise((resolve) => addEventListener("pointerdown", resolve, { capture: true, once: true }));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const app = document.querySelector("[data-test-script-state]");
  let ran = false;
  const observer = new MutationObserver(() => (ran = true));
  observer.observe(app, { attributeFilter: ["data-test-script-state"] });

  const undrawn = () => [
    ...all('[data-stale="true"], [data-testid="stSkeleton"], [data-testid="stSpinner"]'),
    ...all('[data-testid="stPlotlyChart"]').filter((chart) => !chart.querySelector(".main-svg")),
  ];
  const inWindow = (each) => each.checkVisibility() && each.getBoundingClientRect().top < innerHeight;
  const screen = () => document.querySelector("[data-testid=stBidiComponentIsolated]")?.shadowRoot;

  const start = performance.now();
  let [seen, firstScreen] = [undefined, 0];
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, 25));
    const seconds = (performance.now() - start) / 1000;
    const waiting = undrawn().filter((each) => each.checkVisibility());
    const lacksScreen = awaitsScreen && !screen()?.querySelector(".pane");
    const shown = all(".stMain .stElementContainer").filter(inWindow).length;
    if (!ran || lacksScreen || shown !== seen || waiting.some(inWindow)) firstScreen = seconds;
    seen = shown;
    const done = ran && app.dataset.testScriptState === "notRunning" && !waiting.length && !lacksScreen;
    if (done || seconds > (ran ? 120 : 10)) {
      observer.disconnect();
      return [firstScreen, seconds, done ? "" : ran ? "it was not drawn" : "nothing ran"];
    }
  }
};
