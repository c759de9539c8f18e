// The inbox's keyboard shortcuts, which views/inbox.rs lists for the person.
//
// A card's own keys are the `aria-keyshortcuts` of its controls, so a key does nothing where its control is absent.

import { hit, one } from "./dom.js";
import { pick } from "./questions.js";

/** @import { Inbox } from "./inbox.js" */

/** @type {Record<string, 1 | -1>} */
const STEPS = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

/** @param {Inbox} inbox */
export function bindKeys(inbox) {
  /** @type {HTMLDialogElement} */
  const help = one("#keys");
  // Speech input types stray letters, so the single keys can be turned off.
  /** @type {HTMLInputElement} */
  const enabled = one("#single-keys");
  enabled.checked = localStorage.getItem("keys") !== "off";
  enabled.addEventListener("change", () => localStorage.setItem("keys", enabled.checked ? "on" : "off"));
  one("#help").addEventListener("click", () => help.showModal());

  /**
   * What the key does, if anything.
   * @param {KeyboardEvent} event
   * @returns {(() => void) | undefined}
   */
  function actionOf(event) {
    const { key } = event;
    const card = inbox.showsCard ? inbox.card : undefined;
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
      return () => card?.submit(Boolean(hit(event, "[name=message]")));
    }
    if (hit(event, "textarea, select, [type=text], .outcome"))
      return key === "Escape" ? () => card?.focus() : undefined;
    if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
    if (key in STEPS && (key.startsWith("Arrow") ? hit(event, ".row") : enabled.checked)) {
      return () => {
        inbox.open(inbox.list.neighbour(STEPS[key]));
        if (key.startsWith("Arrow")) inbox.list.focus();
      };
    }
    // A key that is held down must not decide one request after another.
    if (!enabled.checked || event.repeat) return undefined;
    if (key === "?") return () => help.showModal();
    if (!card?.item.pending) return undefined;
    if (event.shiftKey && /^[AD]$/.test(key)) return () => inbox.decideAll(key === "A" ? "approve" : "deny");
    return /^[1-9]$/.test(key) ? () => pick(card.element, Number(key) - 1) : card.shortcut(key);
  }

  document.addEventListener("keydown", (event) => {
    const action = event.isComposing || document.querySelector("dialog[open]") ? undefined : actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
