// The buttons of the grants page. Each says its result in place, so no row moves.

import { call } from "./api.js";
import { hit, one } from "./dom.js";

export function bindRecords() {
  document.addEventListener("click", async (event) => {
    const [button, item] = [hit(event, "[data-revoke]"), hit(event, ".item")];
    if (!button || !item || button.ariaDisabled) return;
    button.ariaDisabled = "true";
    const { error } = await call("DELETE", `/v1/grants/${encodeURIComponent(button.dataset.revoke ?? "")}`);
    button.ariaDisabled = null;

    const result = one(".result", item);
    result.textContent = error ?? "Revoked.";
    item.dataset.result = error ? "failed" : "done";
    if (error) return;
    result.focus();
    button.remove();
  });
}
