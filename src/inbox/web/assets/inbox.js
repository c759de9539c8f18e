// The inbox page: it keeps the list current, and chooses which request is in the pane.
//
// Only the person changes the request in the pane, unless nobody is at the page. A request that has ended
// leaves the list, unless it has text that was typed and never sent.

import { lookUp } from "./api.js";
import { BulkDialog } from "./bulk.js";
import { Card } from "./card.js";
import { hit, one, toast } from "./dom.js";
import * as drafts from "./drafts.js";
import { List } from "./list.js";

/** @import { Item } from "./api.js" */
/** @import { Waiting } from "./feed.js" */

/** How long an unattended page shows how a request ended before it moves on. */
const MOVE_ON_MS = 2000;
/** Below this width, inbox.css shows the list or the pane, and not both. */
const NARROW = matchMedia("(width < 800px)");

export class Inbox {
  list = new List();
  /** @type {Card | undefined} */
  card;
  #element = one("#inbox");
  #pane = one("#pane");
  #bulk = new BulkDialog((item) => this.#decided(item, false));
  /** @type {Waiting | undefined} */
  #waiting;
  /** The status that the person's own decision gave each request, which can still be overruled. */
  #decisions = new Map();

  constructor() {
    drafts.forgetOld();
    this.list.element.addEventListener("click", (event) => this.#clickInList(event));
    this.#bulk.element.addEventListener("close", () => this.#focus());
    one("#back").addEventListener("click", () =>
      history.state === "card" ? history.back() : this.#showList(),
    );
    addEventListener("popstate", () => location.hash || this.#showList());
    addEventListener("open-request", (event) => {
      event.preventDefault();
      this.open(/** @type {CustomEvent<string>} */ (event).detail);
    });
  }

  /** Whether the card is on screen, and so may take keys. */
  get showsCard() {
    return Boolean(this.card?.element.offsetParent);
  }

  /** @param {Waiting} waiting */
  async reset(waiting) {
    // An error from before the connection came back is out of date.
    this.card?.showProblem("");
    if (this.#waiting === waiting) return;
    const linked = this.#waiting ? undefined : this.#element.dataset.linked;
    this.#waiting = waiting;
    for (const item of waiting.values()) this.#put(item);
    // The feed says nothing of requests that ended while the page was not connected.
    for (const id of new Set([linked, ...this.list.ids(), ...drafts.unsentIds()])) {
      if (id && !waiting.has(id)) await this.#refresh(id, id === linked);
    }
    if (this.card && !linked) return;
    if ([linked, ...drafts.unsentIds()].some((id) => id && this.#show(id))) return this.#view("card");
    this.#advance();
    if (waiting.size > 1) this.#view("list");
  }

  /**
   * @param {Item} item
   * @param {boolean} isNew
   */
  change(item, isNew) {
    this.#put(item);
    this.#reportIfOverruled(item);
    if (!this.card && isNew) this.#advance();
    else if (isNew) this.#moveOnIfUnattended();
    else if (!item.pending) setTimeout(() => this.#moveOnIfUnattended(), MOVE_ON_MS);
  }

  /**
   * Shows a request that the person asked for.
   * @param {string | undefined} id
   */
  open(id) {
    if (!id || !(id === this.card?.item.id || this.#show(id))) return;
    if (NARROW.matches && history.state !== "card") history.pushState("card", "");
    this.#view("card");
    this.card?.focus();
  }

  /**
   * Offers to decide all the approvals of a session.
   * @param {"approve" | "deny"} decision
   * @param {HTMLElement | null | undefined} group The session's part of the list.
   */
  decideAll(decision, group = this.list.currentGroup()) {
    const items = group ? this.list.approvals(group) : [];
    if (items.length) this.#bulk.open(decision, group?.dataset.session ?? "", items);
    else toast("This session has no approval waiting.");
  }

  /** @param {Item} item */
  #put(item) {
    const isPending = (/** @type {string} */ id) => Boolean(this.#waiting?.has(id));
    const earlier = item.pending && !this.list.item(item.id) && drafts.inherit(item, isPending);
    this.list.put(item);
    if (earlier) this.list.drop(earlier);
    if (item.id === this.card?.item.id) this.card.update(item);
  }

  /**
   * @param {string} id
   * @param {boolean} isLinked Whether the URL names it.
   */
  async #refresh(id, isLinked) {
    const { item, status } = await lookUp(id);
    if (item && isLinked) this.list.add(item);
    if (item) return this.#put(item);
    if (status === 404) drafts.forget(id);
    this.#finish(id);
  }

  /** @param {string} id */
  #show(id) {
    const item = this.list.item(id);
    if (!item) return false;
    this.#leave();
    this.card = new Card(item, {
      decided: (decided) => this.#decided(decided, true),
      finished: (finished) => this.#finish(finished),
      drafted: (drafted) => this.list.markDraft(drafted),
    });
    this.#pane.append(this.card.element);
    this.#pane.scrollTop = 0;
    this.list.select(id);
    return true;
  }

  #leave() {
    if (!this.card) return;
    this.card.element.remove();
    this.card = undefined;
    if (location.pathname !== "/") history.replaceState(history.state, "", "/");
  }

  /** Shows the next request, or that there is none. */
  #advance() {
    const next = this.list.neighbour(1) ?? this.list.neighbour(-1);
    if (next && this.#show(next)) {
      this.card?.guard();
      if (this.#element.dataset.view !== "list") this.#view("card");
    } else {
      this.#leave();
      for (const id of this.list.ids()) this.list.drop(id);
      this.list.select("");
      this.list.tidy(true);
      this.#view("empty");
    }
  }

  /**
   * @param {Item} reply
   * @param {boolean} isToasted
   */
  #decided(reply, isToasted) {
    // If the feed was faster than the reply, what it brought is at least as new.
    if (this.list.item(reply.id)?.pending) this.#put(reply);
    if (isToasted) toast(reply.outcome);
    // After a hand-back, an answer in the terminal is what the person asked for.
    if (reply.status !== "released") this.#decisions.set(reply.id, reply.status);
    this.#reportIfOverruled(this.list.item(reply.id) ?? reply);
    if (!drafts.unsentText(reply.id)) this.#finish(reply.id);
  }

  /**
   * Corrects what the person was told, if a rule or the terminal has won over their decision.
   * @param {Item} item
   */
  #reportIfOverruled(item) {
    if (item.pending || (this.#decisions.get(item.id) ?? item.status) === item.status) return;
    this.#decisions.delete(item.id);
    toast(item.outcome);
    // The request that takes its place inherits the text.
    if (item.status === "superseded") return;
    drafts.mark(item.id, "open");
    this.#put(item);
    if (!this.card || this.card.item.id === item.id) this.#showEnded(item.id);
  }

  /** @param {string} id */
  #showEnded(id) {
    if (!drafts.unsentText(id) || !this.#show(id)) return;
    this.#view("card");
    this.#focus();
  }

  /** @param {string} id */
  #finish(id) {
    this.list.drop(id);
    if (id !== this.card?.item.id) return;
    this.#advance();
    this.#focus();
  }

  #focus() {
    if (this.showsCard) this.card?.focus();
    else if (this.card) this.list.focus();
    else one("#empty").focus();
  }

  #moveOnIfUnattended() {
    const isAttended =
      this.showsCard && !document.hidden && (document.hasFocus() || this.#pane.matches(":hover"));
    const item = this.card?.item;
    if (item && !item.pending && !drafts.unsentText(item.id) && !isAttended) this.#advance();
  }

  /** @param {MouseEvent} event */
  #clickInList(event) {
    const [row, bulk, group] = [".row", "[data-bulk]", ".group"].map((selector) => hit(event, selector));
    if (row && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      this.open(row.dataset.id);
    } else if (bulk) {
      this.decideAll(bulk.dataset.bulk === "approve" ? "approve" : "deny", group);
    }
  }

  #showList() {
    if (!this.#waiting?.size && !drafts.unsentIds().length) return this.#advance();
    this.#view("list");
    this.#moveOnIfUnattended();
    this.list.focus();
  }

  /** @param {"list" | "card" | "empty"} view */
  #view(view) {
    const wasHidden = !this.#pane.offsetParent;
    this.#element.dataset.view = view;
    // A hidden pane cannot be scrolled, and comes back where the last request left it.
    if (wasHidden) this.#pane.scrollTop = 0;
  }
}
