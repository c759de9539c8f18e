// The buttons of the history and grants pages. Each says its result in place, so no row moves.

import { call } from "./api.js";
import { hit, one } from "./dom.js";

const CONFLICT = 409;

export function bindRecords() {
  document.addEventListener("click", async (event) => {
    const [button, item] = [hit(event, "[data-revoke], [data-undo]"), hit(event, ".item")];
    // The second click of a double click must not replace newer work.
    if (!button || !item || button.ariaDisabled || event.detail > 1) return;
    const { revoke, undo, force = "false" } = button.dataset;
    button.ariaDisabled = "true";
    const reply = await (revoke
      ? call("DELETE", `/v1/grants/${encodeURIComponent(revoke)}`)
      : call("POST", `/inbox/undo/${undo}?force=${force}`));
    button.ariaDisabled = null;

    const result = one(".result", item);
    result.textContent = reply.error ?? reply.message ?? "Revoked.";
    item.dataset.result = reply.error ? "failed" : "done";
    if (reply.status === CONFLICT) {
      button.dataset.force = "true";
      button.textContent = "Replace newer work";
      button.className = "danger";
    } else if (!reply.error) {
      result.focus();
      button.remove();
    }
  });
}
