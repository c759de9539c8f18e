// The inbox's shortcuts. views/inbox.rs lists them for the person.

import { hit, one } from "./dom.js";

/** @import { Inbox } from "./inbox.js" */

/** @type {Record<string, string>} */
const BUTTONS = { a: "approve", d: "deny", e: "edit", t: "release" };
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
      return () => card?.press(hit(event, ".editor") ? "approve" : "answer");
    }
    if (hit(event, "textarea")) return key === "Escape" ? () => card?.focus() : undefined;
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
    if (!card?.isPending) return undefined;
    if (key in BUTTONS) return () => card.press(BUTTONS[key]);
    if (key === "m") return () => card.write();
    if (key === "s") return () => card.nextScope();
    return /^[1-9]$/.test(key) ? () => card.pick(Number(key) - 1) : undefined;
  }

  document.addEventListener("keydown", (event) => {
    const action = event.isComposing || document.querySelector("dialog[open]") ? undefined : actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
