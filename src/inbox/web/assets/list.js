// The list of requests, in a group for each session.
//
// While the pointer is over it, no row moves: new rows are added at the end, and those of ended requests
// stay where they are. It is put in order when the pointer leaves.

import { tick } from "./clock.js";
import { all, one, parse } from "./dom.js";
import { unsentText } from "./drafts.js";

/** @import { Item } from "./api.js" */

/** How long the row of an ended request stays, to show how it ended. */
const LINGER_MS = 1500;
const PENDING = "[data-status=pending]";

export class List {
  element = one("#list");
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  /** The request of each row. @type {Map<string, Item>} */
  #items = new Map();
  /** The rows to remove when that disturbs nobody. @type {Set<string>} */
  #dropped = new Set();
  #current = "";
  #isPointedAt = false;

  constructor() {
    this.element.addEventListener(
      "pointermove",
      (event) => (this.#isPointedAt = event.pointerType !== "touch"),
    );
    this.element.addEventListener("pointerleave", () => {
      this.#isPointedAt = false;
      this.tidy();
    });
  }

  ids() {
    return [...this.#rows.keys()];
  }

  /** @param {string} id */
  item(id) {
    return this.#items.get(id);
  }

  /**
   * Shows the request if it belongs in the list, and otherwise lets its row go.
   * @param {Item} item
   */
  put(item) {
    if (item.pending || this.#rows.has(item.id) || unsentText(item.id)) this.add(item);
    if (!item.pending) setTimeout(() => unsentText(item.id) || this.drop(item.id), LINGER_MS);
  }

  /** @param {Item} item */
  add(item) {
    const [known, row] = [this.#rows.get(item.id), parse(item.row)];
    this.#items.set(item.id, item);
    if (unsentText(item.id)) this.#dropped.delete(item.id);
    tick(row);
    if (known) {
      // The link itself stays, as it may have the focus.
      one("a", known).replaceChildren(...one("a", row).childNodes);
      known.dataset.status = row.dataset.status;
    } else {
      one("ul", this.#groupFor(parse(item.group))).append(row);
      this.#rows.set(item.id, row);
    }
    this.markDraft(item.id);
    offerBulk((known ?? row).closest(".group"));
  }

  /** @param {string} id */
  markDraft(id) {
    this.#rows.get(id)?.classList.toggle("has-draft", Boolean(unsentText(id)));
  }

  /**
   * Removes a row as soon as that disturbs nobody.
   * @param {string} id
   */
  drop(id) {
    const row = this.#rows.get(id);
    if (!row) return;
    if (row.matches(PENDING)) row.dataset.status = "closed";
    this.markDraft(id);
    this.#dropped.add(id);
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
    if (!this.#isPointedAt) link?.scrollIntoView({ block: "nearest" });
  }

  focus() {
    (this.#rows.get(this.#current) ?? this.element).querySelector("a")?.focus();
  }

  /**
   * The nearest request that is pending or has unsent text, below (1) or above (-1) the current one.
   * @param {1 | -1} step
   */
  neighbour(step) {
    const rows = all(".row", this.element);
    if (step < 0) rows.reverse();
    const here = rows.findIndex((row) => row.dataset.id === this.#current);
    return rows.slice(here + 1).find((row) => row.matches(`${PENDING}, .has-draft`))?.dataset.id;
  }

  /**
   * The pending approvals under a heading.
   * @param {Element} group
   */
  approvals(group) {
    return approvals(group).flatMap((row) => this.item(row.dataset.id ?? "") ?? []);
  }

  /** @returns {HTMLElement | null | undefined} */
  currentGroup() {
    return this.#rows.get(this.#current)?.closest(".group");
  }

  /** @param {boolean} force Even under the pointer. */
  tidy(force = false) {
    if (this.#isPointedAt && !force) return;
    for (const id of this.#dropped) {
      if (id === this.#current) continue;
      const group = this.#rows.get(id)?.closest(".group");
      this.#rows.get(id)?.remove();
      this.#rows.delete(id);
      this.#items.delete(id);
      this.#dropped.delete(id);
      if (group?.querySelector(".row")) offerBulk(group);
      else group?.remove();
    }
    const focused = document.activeElement;
    for (const unplaced of all(".group.unplaced", this.element)) {
      unplaced.remove();
      unplaced.classList.remove("unplaced");
      const placed = this.#placeGroup(unplaced);
      if (placed !== unplaced) one("ul", placed).append(...all(".row", unplaced));
      offerBulk(placed);
    }
    if (focused instanceof HTMLElement && focused !== document.activeElement)
      focused.focus({ preventScroll: true });
  }

  /** @param {HTMLElement} fresh An empty group for the row's session. */
  #groupFor(fresh) {
    if (!this.#isPointedAt) return this.#placeGroup(fresh);
    const last = this.element.lastElementChild;
    if (last instanceof HTMLElement && last.dataset.session === fresh.dataset.session) return last;
    fresh.classList.add("unplaced");
    return this.element.appendChild(fresh);
  }

  /**
   * The session's group. If it has none, `group` becomes it, next to the others of its project.
   * @param {HTMLElement} group
   */
  #placeGroup(group) {
    const siblings = all(`.group:not(.unplaced)[data-project="${group.dataset.project}"]`, this.element);
    const placed = siblings.find((sibling) => sibling.dataset.session === group.dataset.session);
    if (placed) return placed;
    this.element.insertBefore(group, siblings.at(-1)?.nextSibling ?? null);
    this.#showParentsOfNamesakes(group);
    return group;
  }

  /**
   * Shows the parent folders of projects that have the same name as this group's.
   * @param {HTMLElement} group
   */
  #showParentsOfNamesakes({ dataset: { name, project } }) {
    const namesakes = all(".group", this.element).filter((other) => other.dataset.name === name);
    if (namesakes.every((other) => other.dataset.project === project)) return;
    for (const other of namesakes) one(".parent", other).hidden = false;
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
