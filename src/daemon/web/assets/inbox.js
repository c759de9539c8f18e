// Which request is in the pane. Only the person changes that, unless nobody is at the page.

import { confirmBulk } from "./bulk.js";
import { Card } from "./card.js";
import { tick } from "./clock.js";
import { hit, one, parse } from "./dom.js";
import { List } from "./list.js";

/** @import { Item, Waiting } from "./feed.js" */

/** How long an unattended page says who closed a request before it moves on. */
const MOVE_ON_MS = 2000;
/** Below this width, inbox.css shows the list or the pane, and not both. */
const NARROW = matchMedia("(width < 800px)");

export class Inbox {
  list = new List();
  /** @type {Card | undefined} */
  card;
  #element = one("#inbox");
  #pane = one("#pane");
  /** The cards that have been opened, each with whatever was typed in it. @type {Map<string, Card>} */
  #cards = new Map();
  /** @type {Waiting} */
  #waiting = new Map();

  constructor() {
    const linked = this.#pane.querySelector("article");
    if (linked) this.card = this.#adopt(linked);

    this.list.element.addEventListener("click", (event) => this.#clickInList(event));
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
  reset(waiting) {
    const before = this.#waiting;
    this.#waiting = waiting;
    if (before === waiting) return;
    for (const id of this.list.ids()) if (!waiting.has(id)) this.list.drop(id);
    for (const item of waiting.values()) this.list.put(item);
    if (this.card?.isPending && !waiting.has(this.card.id)) this.card.abandon();
    if (this.card) {
      this.list.select(this.card.id);
      this.#view("card");
    } else {
      this.#advance();
      if (waiting.size > 1) this.#view("list");
    }
  }

  /**
   * @param {Item} item
   * @param {boolean} isNew
   */
  change(item, isNew) {
    this.list.put(item);
    this.#cards.get(item.id)?.update(item.card);
    if (!item.pending && item.id !== this.card?.id) this.#cards.delete(item.id);
    if (!this.card && isNew) this.#advance();
    else if (isNew) this.#moveOnIfUnattended();
    else if (!item.pending) setTimeout(() => this.#moveOnIfUnattended(), MOVE_ON_MS);
  }

  /**
   * Shows a request that the person asked for.
   * @param {string | undefined} id
   */
  open(id) {
    if (!id || !(id === this.card?.id || this.#show(id))) return;
    if (NARROW.matches && history.state !== "card") history.pushState("card", "");
    this.#view("card");
    this.card?.focus();
  }

  /** @param {string} id */
  #show(id) {
    const item = this.#waiting.get(id);
    if (!item) return false;
    this.#leave();
    this.card = this.#cards.get(id) ?? this.#adopt(parse(item.card));
    tick(this.card.element);
    this.#pane.append(this.card.element);
    this.#pane.scrollTop = 0;
    this.list.select(id);
    return true;
  }

  #leave() {
    if (!this.card) return;
    this.card.element.remove();
    if (!this.card.isPending) this.#cards.delete(this.card.id);
    this.card = undefined;
    if (location.pathname !== "/") history.replaceState(history.state, "", "/");
  }

  /** Shows the next pending request, or that there is none. */
  #advance() {
    const next = this.list.neighbour(1) ?? this.list.neighbour(-1);
    if (next && this.#show(next)) {
      this.card?.settle();
      if (this.#element.dataset.view !== "list") this.#view("card");
    } else {
      this.#leave();
      for (const id of this.list.ids()) this.list.drop(id);
      this.list.select("");
      this.list.tidy(true);
      this.#view("empty");
    }
  }

  /** @param {Card} card */
  #finish(card) {
    this.list.drop(card.id);
    if (card !== this.card) return;
    this.#advance();
    if (this.card) this.card.focus();
    else one("#empty").focus();
  }

  #moveOnIfUnattended() {
    const isAttended =
      this.showsCard && !document.hidden && (document.hasFocus() || this.#pane.matches(":hover"));
    if (this.card && !this.card.isPending && !this.card.hasDraft && !isAttended) this.#advance();
  }

  /** @param {HTMLElement} element */
  #adopt(element) {
    const card = new Card(element, () => this.#finish(card));
    this.#cards.set(card.id, card);
    return card;
  }

  /** @param {MouseEvent} event */
  async #clickInList(event) {
    const [row, bulk, group] = [".row", "[data-bulk]", ".group"].map((selector) => hit(event, selector));
    if (row && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      this.open(row.dataset.id);
    } else if (bulk && group) {
      const items = this.list.approvals(group).flatMap((id) => this.#waiting.get(id) ?? []);
      const decided = await confirmBulk(bulk.dataset.bulk ?? "", items);
      for (const id of decided) this.list.drop(id);
      if (this.card && decided.includes(this.card.id)) this.#finish(this.card);
    }
  }

  #showList() {
    if (!this.#waiting.size) return this.#advance();
    this.#view("list");
    this.#moveOnIfUnattended();
    this.list.focus();
  }

  /** @param {"list" | "card" | "empty"} view */
  #view(view) {
    this.#element.dataset.view = view;
  }
}
