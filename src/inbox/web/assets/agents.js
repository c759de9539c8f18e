// The Agents page: it keeps the rows current and in order, and sends messages and stops.
//
// An update replaces only the slots of a row that have changed, and never moves the row that has the focus. So
// typing goes on undisturbed. A row with a draft stays even when its agent has left the list.

import { call } from "./api.js";
import { tick } from "./clock.js";
import { all, announce, guard, hit, one, parse, showBusy } from "./dom.js";
import { forgetOld, loadReply, saveReply } from "./drafts.js";

/** @import { AgentsUpdate } from "./feed.js" */

export class AgentList {
  wantsAgentRows = true;
  #list = one("#agents");
  /** By session. @type {Map<string, Row>} */
  #rows = new Map();

  constructor() {
    forgetOld();
  }

  /** @param {AgentsUpdate} update */
  agents({ order, changed }) {
    for (const [session, html] of changed) {
      const row = this.#rows.get(session);
      if (row) row.update(parse(html));
      else this.#rows.set(session, new Row(session, parse(html)));
    }
    const listed = new Set(order);
    for (const [session, row] of this.#rows) {
      if (listed.has(session)) continue;
      if (row.hasDraft) {
        listed.add(session);
      } else {
        row.element.remove();
        this.#rows.delete(session);
      }
    }
    this.#arrange([...listed].flatMap((session) => this.#rows.get(session)?.element ?? []));
    this.#list.hidden = !listed.size;
    one("#no-agents").hidden = listed.size > 0;
    tick(this.#list);
  }

  /** A click that comes now was meant for whichever Stop was there before. */
  guard() {
    guard(this.#list, "[data-stop]");
  }

  /** @param {HTMLElement[]} elements */
  #arrange(elements) {
    /** @type {HTMLElement | null} */
    let next = null;
    let hasMoved = false;
    for (const element of [...elements].reverse()) {
      const isPlaced = element.isConnected && element.nextElementSibling === next;
      // Moving an element takes the focus from it, so the others move around that one.
      if (!isPlaced && !element.contains(document.activeElement)) {
        this.#list.insertBefore(element, next);
        hasMoved = true;
      }
      next = element;
    }
    if (hasMoved) this.guard();
  }
}

class Row {
  #session;
  /** @type {HTMLTextAreaElement} */
  #field;
  /** Each slot's HTML as the daemon sent it, before its clocks were filled in. @type {string[]} */
  #rendered;

  /**
   * @param {string} session
   * @param {HTMLElement} element
   */
  constructor(session, element) {
    this.element = element;
    this.#session = session;
    this.#rendered = all("[data-slot]", element).map((slot) => slot.innerHTML);
    this.#field = one("textarea", element);
    this.#field.value = loadReply(session);
    this.#showForm(element);

    this.#field.addEventListener("input", () => saveReply(session, this.#field.value));
    this.#field.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#send();
    });
    one(".reply", element).addEventListener("submit", (event) => {
      event.preventDefault();
      this.#send();
    });
    element.addEventListener("click", (event) => {
      const button = hit(event, "[data-stop]");
      if (button && !button.ariaDisabled) this.#post(button, "stop", {});
    });
  }

  get hasDraft() {
    return this.#field.value !== "";
  }

  /** @param {HTMLElement} fresh */
  update(fresh) {
    const slots = all("[data-slot]", this.element);
    all("[data-slot]", fresh).forEach((slot, index) => {
      if (slot.innerHTML === this.#rendered[index]) return;
      this.#rendered[index] = slot.innerHTML;
      const old = slots[index];
      const hadFocus = old.contains(document.activeElement);
      if (old.querySelector("details[open]")) slot.querySelector("details")?.setAttribute("open", "");
      old.replaceChildren(...slot.childNodes);
      if (hadFocus) (all("a, summary, [tabindex]", old)[0] ?? this.#field).focus({ preventScroll: true });
    });
    this.#showForm(fresh);
  }

  /**
   * An agent that has ended has no reply box, unless something was typed into it.
   * @param {HTMLElement} fresh
   */
  #showForm(fresh) {
    one(".reply", this.element).hidden = "hasEnded" in fresh.dataset && !this.hasDraft;
  }

  async #send() {
    const [button, text] = [one(".reply > button", this.element), this.#field.value];
    if (!text.trim()) return this.#field.focus();
    if (button.ariaDisabled || !(await this.#post(button, "messages", { text }))) return;
    // More may have been typed meanwhile.
    if (this.#field.value.startsWith(text)) this.#field.value = this.#field.value.slice(text.length);
    saveReply(this.#session, this.#field.value);
    announce("The message is queued.");
  }

  /**
   * Shows any error below the reply box, and returns whether there was none.
   * @param {HTMLElement} button
   * @param {"messages" | "stop"} route
   * @param {object} body
   */
  async #post(button, route, body) {
    const problem = one(".problem", this.element);
    problem.textContent = "";
    const path = `/v1/agents/${encodeURIComponent(this.#session)}/${route}`;
    const { error } = await showBusy(button, call("POST", path, body));
    problem.textContent = error ?? "";
    return !error;
  }
}
