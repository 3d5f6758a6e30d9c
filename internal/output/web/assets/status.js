
// The status page keeps itself fresh, and says so when it cannot.

const refreshEvery = 30_000;
const iconColours = { broken: "#d92d20", regressed: "#d92d20", stale: "#e08e00", ok: "#12a06d" };

/** @param {string} state */
function showIcon(state) {
  const dot = `<circle cx="10" cy="10" r="8" fill="${iconColours[state] ?? "#8892a0"}"/>`;
  const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20">${dot}</svg>`;
  document.querySelector("link[rel=icon]").href = `data:image/svg+xml,${encodeURIComponent(icon)}`;
}

/** Puts a fresh page's content in place, with what the reader has typed, focused and unfolded. @param {Document} fresh */
function replaceBoard(fresh) {
  const keyOf = (element) => element.closest("[data-series]")?.dataset.series ?? "";
  const unfolded = new Map([...document.querySelectorAll("main details")].map((fold) => [keyOf(fold), fold.open]));
  for (const fold of fresh.querySelectorAll("main details")) fold.open = unfolded.get(keyOf(fold)) ?? fold.open;

  const focused = document.activeElement;
  const peers = () => [...document.querySelectorAll(`main ${focused.tagName}`)].filter((one) => keyOf(one) === keyOf(focused));
  const place = peers().indexOf(focused);
  const form = document.querySelector("#board form");
  if (form) fresh.querySelector("#board form")?.replaceWith(form);
  document.querySelector("main").replaceChildren(...fresh.querySelector("main").childNodes);
  peers()[place]?.focus({ preventScroll: true });
}

async function refreshBoard() {
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(120_000) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const { state } = fresh.getElementById("board").dataset; // a proxy's error page has none
    document.title = fresh.title;
    showIcon(state);
    replaceBoard(fresh);
  } catch {
    document.title = "⚠ Out of date · perfdb";
    showIcon("");
    document.getElementById("board").classList.add("outdated");
    document.getElementById("unreachable").hidden = false;
  }
}

/** A browser has no clipboard for a page without TLS, except on localhost. @param {HTMLButtonElement} button */
async function copyBeside(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

if (document.getElementById("board")) {
  showIcon(document.getElementById("board").dataset.state);
  const again = () => setTimeout(() => refreshBoard().finally(again), refreshEvery);
  again();
  document.addEventListener("visibilitychange", () => document.hidden || refreshBoard());
  addEventListener("click", ({ target }) => target.matches("[data-copies]") && copyBeside(target));
}
