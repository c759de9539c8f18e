// The Revoke buttons of the Grants page. Each shows its result in place, so no row moves.

import { call } from "./api.js";
import { hit, one, showBusy } from "./dom.js";

export function bindGrants() {
  document.addEventListener("click", async (event) => {
    const [button, item] = [hit(event, "[data-revoke]"), hit(event, ".item")];
    if (!button || !item || button.ariaDisabled) return;
    const path = `/v1/grants/${encodeURIComponent(button.dataset.revoke ?? "")}`;
    const { error } = await showBusy(button, call("DELETE", path));

    const result = one(".result", item);
    result.textContent = error ?? "Revoked.";
    item.dataset.result = error ? "failed" : "done";
    if (error) return;
    result.focus();
    button.remove();
  });
}
