// All that the screen knows of the Streamlit page around it.

const app = () => document.querySelector("[data-testid=stApp]");

export const isConnected = () => app()?.dataset.testConnectionState === "CONNECTED";

// The server has a request in hand. Another would only wait behind it.
export const isAnswering = () => isConnected() && ["running", "rerunRequested"].includes(app().dataset.testScriptState);

// The page is drawn, and has no place for the screen.
export const hasMovedOn = () => isConnected() && !isAnswering() && !document.querySelector(".stBidiComponent");

// Calls `act` when the connection changes or anything is redrawn, and before the next key can be handled.
export function watchPage(act, signal) {
  const observer = new MutationObserver(act);
  const attributeFilter = ["data-test-connection-state", "data-test-script-state"];
  observer.observe(app(), { childList: true, subtree: true, attributeFilter });
  signal.addEventListener("abort", () => observer.disconnect());
}
