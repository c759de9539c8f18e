// Handles every Undo button, on any page. A dialog then says which files came back and which did not.

import { call } from "./api.js";
import { guard, hit, one, parse, showBusy } from "./dom.js";

/** An undo of many files takes a while, and goes on whether or not the page waits. */
const TIMEOUT_MS = 30 * 60_000;

export function bindUndo() {
  /** @type {HTMLDialogElement} */
  const dialog = one("#undo");
  /** Whether the page's own rows may say something that is no longer true. */
  let isStale = false;

  document.addEventListener("click", async (event) => {
    const button = hit(event, "[data-undo]");
    // The second click of a double click must not land on the button that replaces later work.
    if (!button || button.ariaDisabled || event.detail > 1) return;
    const body = JSON.parse(button.dataset.body ?? "{}");
    const path = `/inbox/undo/${button.dataset.undo}`;
    const { html, error = "" } = await showBusy(button, call("POST", path, body, TIMEOUT_MS));
    // After one file, the other diffs stay open.
    isStale ||= !body.paths && Boolean(document.querySelector(".records"));
    dialog.replaceChildren(parse(html ?? one("#undo-failed").innerHTML));
    if (!html) one("p", dialog).textContent = error;
    guard(dialog, "[data-undo]");
    if (!dialog.open) dialog.showModal();
    // Not a button, so that a second Enter does nothing.
    one("h2", dialog).focus();
  });

  dialog.addEventListener("close", () => isStale && location.reload());
}
