// Approving or denying all of a session's approvals: those listed and confirmed, and no later one.

import { decide, withMessage } from "./api.js";
import { all, one, parse, toast } from "./dom.js";

/** @import { Item } from "./feed.js" */

/**
 * @param {string} decision "approve" or "deny"
 * @param {Item[]} items
 * @returns {Promise<string[]>} The ids of those that were decided.
 */
export async function confirmBulk(decision, items) {
  /** @type {HTMLDialogElement} */
  const dialog = one("#bulk");
  /** @type {HTMLTextAreaElement} */
  const message = one("textarea", dialog);
  const [verb, done] = decision === "approve" ? ["Approve", "Approved"] : ["Deny", "Denied"];
  const cards = items.map((item) => parse(item.card));
  one("h2", dialog).textContent = `${verb} ${items.length} requests in ${items[0].project}?`;
  one("#bulk-confirm").textContent = `${verb} ${items.length}`;
  one("ul", dialog).replaceChildren(...cards.map(excerpt));
  message.value = dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  one("ul", dialog).replaceChildren();
  if (dialog.returnValue !== "confirm") return [];

  const form = withMessage(decision, message.value);
  const decided = [];
  let problem = "";
  for (const { id = "", digest } of cards.map((card) => card.dataset)) {
    const { error } = await decide(id, { ...form, digest });
    if (error) problem = error;
    else decided.push(id);
  }
  toast(`${done} ${decided.length} of ${items.length}. ${problem}`);
  return decided;
}

/**
 * What a card says would be lost, and its whole call.
 * @param {HTMLElement} card
 */
function excerpt(card) {
  const [item, title] = [document.createElement("li"), document.createElement("b")];
  title.append(...one("h2", card).childNodes);
  item.append(title, ...all(".note, .call", card));
  return item;
}
