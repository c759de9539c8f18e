// Every Undo button, on any page. A dialog says what came back and what was left alone.

import { call } from "./api.js";
import { hit, one, parse, settle } from "./dom.js";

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
    button.ariaDisabled = button.ariaBusy = "true";
    const path = `/inbox/undo/${button.dataset.undo}`;
    const { html, error = "" } = await call("POST", path, body, TIMEOUT_MS);
    button.ariaDisabled = button.ariaBusy = null;
    // After one file, the other diffs stay open.
    isStale ||= !body.paths && Boolean(document.querySelector(".records"));
    dialog.replaceChildren(parse(html ?? one("#undo-failed").innerHTML));
    if (!html) one("p", dialog).textContent = error;
    settle(dialog, "[data-undo]");
    if (!dialog.open) dialog.showModal();
    // Not a button, so that a second Enter does nothing.
    one("h2", dialog).focus();
  });

  dialog.addEventListener("close", () => isStale && location.reload());
}
