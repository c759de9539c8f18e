// The list of who is waiting. While the pointer is over it no row moves: arrivals queue up at the
// end, and closed rows stay where they are. It is tidied when the pointer leaves.

import { tick } from "./clock.js";
import { all, one, parse } from "./dom.js";

/** @import { Item } from "./feed.js" */

/** How long a closed row stays, to say who closed it. */
const LINGER_MS = 1500;
const PENDING = "[data-status=pending]";

export class List {
  element = one("#list");
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  /** The closed rows that have lingered. @type {Set<string>} */
  #spent = new Set();
  #current = "";
  #isHeld = false;

  constructor() {
    this.element.addEventListener("pointermove", (event) => (this.#isHeld = event.pointerType !== "touch"));
    this.element.addEventListener("pointerleave", () => {
      this.#isHeld = false;
      this.tidy();
    });
  }

  ids() {
    return [...this.#rows.keys()];
  }

  /** @param {Item} item */
  put(item) {
    const known = this.#rows.get(item.id);
    if (!known && !item.pending) return;
    const row = parse(item.row);
    tick(row);
    if (known) {
      // The link itself stays, as it may have the focus.
      one("a", known).replaceChildren(...one("a", row).childNodes);
      known.dataset.status = row.dataset.status;
    } else {
      one("ul", this.#groupFor(parse(item.group))).append(row);
      this.#rows.set(item.id, row);
    }
    if (!item.pending) setTimeout(() => this.drop(item.id), LINGER_MS);
    offerBulk((known ?? row).closest(".group"));
  }

  /**
   * Removes a row as soon as that disturbs nobody.
   * @param {string} id
   */
  drop(id) {
    const row = this.#rows.get(id);
    if (!row) return;
    if (row.matches(PENDING)) row.dataset.status = "closed";
    this.#spent.add(id);
    this.tidy();
  }

  /** @param {string} id The request in the pane, or "" for none. */
  select(id) {
    this.#current = id;
    const link = this.#rows.get(id)?.querySelector("a");
    // One stop for the Tab key, however long the list. The arrow keys do the rest.
    for (const old of all("a[tabindex='0']", this.element))
      Object.assign(old, { ariaCurrent: null, tabIndex: -1 });
    if (link) Object.assign(link, { ariaCurrent: "true", tabIndex: 0 });
    this.tidy();
    if (!this.#isHeld) link?.scrollIntoView({ block: "nearest" });
  }

  focus() {
    (this.#rows.get(this.#current) ?? this.element).querySelector("a")?.focus();
  }

  /**
   * The nearest pending request below (1) or above (-1) the current one.
   * @param {1 | -1} step
   */
  neighbour(step) {
    const rows = all(".row", this.element);
    if (step < 0) rows.reverse();
    const here = rows.findIndex((row) => row.dataset.id === this.#current);
    return rows.slice(here + 1).find((row) => row.matches(PENDING))?.dataset.id;
  }

  /**
   * The pending approvals under a heading.
   * @param {Element} group
   */
  approvals(group) {
    return approvals(group).map((row) => row.dataset.id ?? "");
  }

  /** @param {boolean} force Even under the pointer. */
  tidy(force = false) {
    if (this.#isHeld && !force) return;
    for (const id of this.#spent) {
      if (id === this.#current) continue;
      const group = this.#rows.get(id)?.closest(".group");
      this.#rows.get(id)?.remove();
      this.#rows.delete(id);
      this.#spent.delete(id);
      if (group?.querySelector(".row")) offerBulk(group);
      else group?.remove();
    }
    const focused = document.activeElement;
    for (const stray of all(".group.stray", this.element)) {
      stray.remove();
      stray.classList.remove("stray");
      const home = this.#home(stray);
      if (home !== stray) one("ul", home).append(...all(".row", stray));
      offerBulk(home);
    }
    if (focused instanceof HTMLElement && focused !== document.activeElement)
      focused.focus({ preventScroll: true });
  }

  /** @param {HTMLElement} fresh An empty group for the row's session. */
  #groupFor(fresh) {
    if (!this.#isHeld) return this.#home(fresh);
    const last = this.element.lastElementChild;
    if (last instanceof HTMLElement && last.dataset.session === fresh.dataset.session) return last;
    fresh.classList.add("stray");
    return this.element.appendChild(fresh);
  }

  /**
   * The session's group. If it has none, `group` becomes it, next to the others of its project.
   * @param {HTMLElement} group
   */
  #home(group) {
    const siblings = all(`.group:not(.stray)[data-project="${group.dataset.project}"]`, this.element);
    const home = siblings.find((sibling) => sibling.dataset.session === group.dataset.session);
    if (home) return home;
    return this.element.insertBefore(group, siblings.at(-1)?.nextSibling ?? null);
  }
}

/** @param {Element} group */
function approvals(group) {
  return all(`.row${PENDING}[data-kind=approval]`, group);
}

/** @param {Element | null} group */
function offerBulk(group) {
  if (group) one(".bulk", group).hidden = approvals(group).length < 2;
}
