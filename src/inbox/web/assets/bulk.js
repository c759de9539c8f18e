// "Approve all" and "Deny all": a dialog that lists a session's approvals, and decides those and no later one.
//
// Each request also gets the message that was typed for it. If some cannot be sent, the dialog stays open
// with those and its message, so that the person can try again.

import { decide, withMessage } from "./api.js";
import { all, hit, one, parse, showBusy, toast } from "./dom.js";
import * as drafts from "./drafts.js";

/** @import { Item } from "./api.js" */

/** The status of a reply that says that the request has ended some other way. */
const ALREADY_ENDED = 409;
const VERBS = { approve: ["Approve", "Approved"], deny: ["Deny", "Denied"] };

export class BulkDialog {
  /** @type {HTMLDialogElement} */
  element = one("#bulk");
  /** @type {HTMLTextAreaElement} */
  #message = one("textarea", this.element);
  #confirm = one("#bulk-confirm");
  /** @type {keyof VERBS} */
  #decision = "deny";
  /** @type {Item[]} */
  #items = [];
  /** Where the message is kept. */
  #key = "";
  #onDecided;

  /** @param {(item: Item) => void} onDecided */
  constructor(onDecided) {
    this.#onDecided = onDecided;
    this.#confirm.addEventListener("click", () => this.#send());
    this.#message.addEventListener("input", () => sessionStorage.setItem(this.#key, this.#message.value));
    this.element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || hit(event, "#bulk-confirm")) return;
      event.preventDefault();
      this.#send();
    });
    this.element.addEventListener(
      "close",
      () => this.element.open || one("ul", this.element).replaceChildren(),
    );
  }

  /**
   * @param {keyof VERBS} decision
   * @param {string} session
   * @param {Item[]} items
   */
  open(decision, session, items) {
    // The list shows the agent's own commands, and an open edit says that the person wants another.
    const edited = items.filter(({ id }) => decision === "approve" && drafts.load(id)?.isEditing);
    const leftOut = one(".left-out", this.element);
    leftOut.hidden = !edited.length;
    one("span", leftOut).textContent = edited.map(({ title }) => title).join("; ");
    this.#decision = decision;
    this.#key = `${decision}:${session}`;
    this.#message.value = sessionStorage.getItem(this.#key) ?? "";
    one(".project", this.element).textContent = items[0].project;
    this.#list(items.filter((item) => !edited.includes(item)));
    this.element.showModal();
  }

  /**
   * @param {Item[]} items
   * @param {string} problem
   */
  #list(items, problem = "") {
    this.#items = items;
    const action = `${VERBS[this.#decision][0]} ${items.length}`;
    one(".action", this.element).textContent = `${action} ${items.length === 1 ? "request" : "requests"}`;
    one("span", this.#confirm).textContent = action;
    this.#confirm.hidden = !items.length;
    one("ul", this.element).replaceChildren(...items.map(excerpt));
    one(".problem", this.element).textContent = problem;
  }

  async #send() {
    if (this.#confirm.ariaBusy || !this.#items.length) return;
    const [items, key, decision] = [this.#items, this.#key, this.#decision];
    const replies = await showBusy(this.#confirm, this.#decideEach(items, decision, this.#message.value));
    const failed = replies.filter(({ error, status }) => error && status !== ALREADY_ENDED);
    const decided = replies.filter(({ error }) => !error).length;
    const summary = `${VERBS[decision][1]} ${decided} of ${items.length}.`;
    const isStillOpen = this.element.open && this.#items === items;
    if (failed.length && isStillOpen) {
      const left = items.filter((_, index) => failed.includes(replies[index]));
      return this.#list(left, `${summary} ${failed[0].error}`);
    }
    if (!failed.length) sessionStorage.removeItem(key);
    if (isStillOpen) this.element.close();
    toast(
      decided === items.length ? summary : `${summary} ${failed[0]?.error ?? "The rest had already ended."}`,
    );
  }

  /**
   * @param {Item[]} items
   * @param {string} decision
   * @param {string} message
   */
  async #decideEach(items, decision, message) {
    const replies = [];
    for (const item of items) {
      const messages = [ownMessage(item), message].filter((text) => text.trim());
      const unmark = drafts.markSent(item.id);
      const reply = await decide(item, withMessage(decision, messages.join("\n\n")));
      if (reply.item) this.#onDecided(reply.item);
      else unmark();
      replies.push(reply);
    }
    return replies;
  }
}

/** @param {Item} item */
function ownMessage({ id }) {
  return drafts.load(id)?.fields.message ?? "";
}

/**
 * A card's title, what is at stake, its whole call, and the message that was typed for it.
 * @param {Item} item
 */
function excerpt(item) {
  const card = parse(item.card);
  const [row, title, said] = ["li", "b", "p"].map((tag) => document.createElement(tag));
  title.append(...one("h2", card).childNodes);
  Object.assign(said, { className: "said", textContent: ownMessage(item), hidden: !ownMessage(item) });
  row.append(title, ...all(".effects, .note, .call", card), said);
  return row;
}
