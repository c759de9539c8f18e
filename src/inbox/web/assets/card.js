// The request in the pane: its form, its buttons, and sending the decision.
//
// While the request is pending, an update replaces only the `data-slot` elements, so typing goes on
// undisturbed. Once it has ended, the whole card is the daemon's account of what happened, and any text
// that was typed but not sent is shown apart from that.

import { decide, stopAsking, withMessage } from "./api.js";
import { tick } from "./clock.js";
import { CLICK_GUARD_MS, all, announce, hit, one, parse, showBusy, toast } from "./dom.js";
import * as drafts from "./drafts.js";
import { answers, bindQuestions, markUnanswered } from "./questions.js";

/** @import { Decision, Item, Reply } from "./api.js" */

/**
 * @typedef {object} Owner
 * @property {(item: Item) => void} decided The person's decision was accepted.
 * @property {(id: string) => void} finished The person is done with this request.
 * @property {(id: string) => void} drafted Its draft has changed.
 */

export class Card {
  #isSending = false;
  #isGuarded = false;
  #owner;

  /**
   * @param {Item} item
   * @param {Owner} owner
   */
  constructor(item, owner) {
    this.item = item;
    this.element = parse(item.card);
    this.#owner = owner;
    tick(this.element);
    bindQuestions(this.element);
    this.element.addEventListener("submit", (event) => event.preventDefault());
    this.element.addEventListener("click", (event) => this.#act(hit(event, "[data-do]")));
    this.element.addEventListener("input", () => {
      this.showProblem("");
      this.#explainScope();
      this.#saveDraft();
    });
    if (item.pending) this.#restoreDraft();
    else this.#showUnsent();
  }

  /** @param {Item} item The request as it stands now. */
  update(item) {
    if (item.card === this.item.card) return;
    this.item = item;
    const fresh = parse(item.card);
    tick(fresh);
    if (item.pending) {
      for (const slot of all("[data-slot]", fresh)) {
        one(`[data-slot=${slot.dataset.slot}]`, this.element).replaceChildren(...slot.childNodes);
      }
      return;
    }
    const [hadFocus, wasTyping] = [":focus", "textarea:focus"].map((state) =>
      this.element.querySelector(state),
    );
    const problem = one(".problem", this.element).textContent ?? "";
    this.element.dataset.status = fresh.dataset.status;
    this.element.replaceChildren(...fresh.childNodes);
    this.showProblem(problem);
    const unsent = this.#showUnsent();
    // Someone who is still typing must not set off shortcuts, and keys.js takes none from these two.
    const outcome = one(".outcome", this.element);
    if (wasTyping) (unsent ?? outcome).focus({ preventScroll: true });
    else if (hadFocus) this.focus();
    announce(item.outcome);
  }

  /** Ignores decisions for a moment, as a key or click that comes now was meant for something else. */
  guard() {
    const set = (/** @type {boolean} */ isGuarded) => {
      this.#isGuarded = isGuarded;
      this.#disableButtons();
    };
    set(true);
    setTimeout(() => set(false), CLICK_GUARD_MS);
  }

  focus() {
    one("h2", this.element).focus({ preventScroll: true });
  }

  /** @param {string} problem */
  showProblem(problem) {
    one(".problem", this.element).textContent = problem;
  }

  /**
   * What a single key does on this card, if anything.
   * @param {string} key
   */
  shortcut(key) {
    const target = all("[aria-keyshortcuts]", this.element).find((each) => each.ariaKeyShortcuts === key);
    if (!target || target.closest("[hidden]")) return undefined;
    if (target.matches("button")) return () => target.click();
    return target.matches("fieldset") ? () => checkNext(target) : () => target.focus();
  }

  /**
   * Ctrl+Enter: sends the answers, the edit, or else the message as the reason for a denial.
   * @param {boolean} isInMessage
   */
  submit(isInMessage) {
    if (this.item.kind === "question") this.#press("answer");
    else if (this.#isEditing) this.#press("approve");
    else if (isInMessage && this.#field("message")?.value.trim()) this.#press("deny");
  }

  /** @param {string} action */
  #press(action) {
    this.#act(this.element.querySelector(`[data-do=${action}]`));
  }

  /** @param {HTMLElement | null} button */
  #act(button) {
    if (!button || button.ariaDisabled) return;
    // A question has no message field, so what was typed as an answer takes its place.
    const message = this.#field("message")?.value ?? drafts.unsentText(this.item.id);
    const send = (/** @type {Decision} */ decision) => () => decide(this.item, decision);
    switch (button.dataset.do) {
      case "approve":
        return this.#send(button, send({ ...withMessage("approve", message), ...this.#terms() }));
      case "deny":
        return this.#send(button, send(withMessage("deny", message)));
      case "release":
        // The terminal asks about the agent's own command, so an edit cannot go along.
        return this.#send(button, send(withMessage("release", message)), this.#edit());
      case "show-rule":
        return this.#ruleDialog()?.showModal();
      case "hide-rule":
        return this.#ruleDialog()?.close();
      case "add-rule":
        return this.#send(button, () =>
          stopAsking(this.item, JSON.parse(button.dataset.rule ?? ""), message),
        );
      case "answer":
        return this.#answer(button);
      case "edit":
        return this.#toggleEditor();
      case "copy":
        return this.#copyUnsent();
      case "next":
        drafts.mark(this.item.id, drafts.unsentText(this.item.id) ? "dismissed" : "sent");
        return this.#owner.finished(this.item.id);
    }
  }

  /** The edited command, if the editor is open and has changed it. */
  #edit() {
    const command = this.#field("command");
    return this.#isEditing && command?.value !== command?.defaultValue ? command?.value : undefined;
  }

  /** What an approval is for: an edit once, a plan with a mode, or the agent's own call with a scope. */
  #terms() {
    if (this.#isEditing) return { command: this.#edit() };
    if (this.item.kind === "plan") return { mode: this.#field("mode")?.value };
    const scope = this.#scope()?.value;
    return { scope, for: (scope !== "once" && this.#field("for")?.value.trim()) || undefined };
  }

  /** @param {HTMLElement} button */
  #answer(button) {
    const missing = markUnanswered(this.element);
    if (missing.length) return this.showProblem(`Still to answer: ${missing.join(" ")}`);
    return this.#send(button, () =>
      decide(this.item, { decision: "answer", answers: answers(this.element) }),
    );
  }

  /**
   * @param {HTMLElement} button
   * @param {() => Promise<Reply>} send
   * @param {string} [unsent] Typed text that does not go with it, and should be kept.
   */
  async #send(button, send, unsent) {
    const { id } = this.item;
    this.showProblem("");
    this.#isSending = true;
    this.#disableButtons();
    // Marked first, because the feed may bring the outcome before the reply does.
    const unmark = drafts.markSent(id, unsent);
    const { item, error = "" } = await showBusy(button, send());
    this.#ruleDialog()?.close();
    this.#isSending = false;
    this.#disableButtons();
    if (item) return this.#owner.decided(item);

    unmark();
    if (!this.item.pending) this.#showUnsent();
    this.#owner.drafted(id);
    if (this.element.offsetParent) this.showProblem(error);
    else toast(`Not sent: ${this.item.title}. ${error}`);
  }

  #disableButtons() {
    const isDisabled = this.item.pending && (this.#isSending || this.#isGuarded);
    for (const button of all("footer button", this.element)) button.ariaDisabled = isDisabled ? "true" : null;
  }

  get #isEditing() {
    return Boolean(this.element.querySelector(".editor:not([hidden])"));
  }

  #toggleEditor() {
    this.#setEditing(!this.#isEditing);
    this.#saveDraft();
    const field = this.#field("command");
    if (!field || !this.#isEditing) return;
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
  }

  /** @param {boolean} isEditing */
  #setEditing(isEditing) {
    for (const element of all("[data-editing]", this.element)) {
      element.hidden = element.dataset.editing !== String(isEditing);
    }
  }

  #explainScope() {
    const scope = this.#scope();
    if (!scope) return;
    const [output, meaning] = [one(".scopes output", this.element), scope.dataset.meaning ?? ""];
    if (output.textContent !== meaning) output.textContent = meaning;
    one(".duration", this.element).hidden = scope.value === "once";
  }

  #saveDraft() {
    drafts.save(this.item, this.element, this.#isEditing);
    this.#owner.drafted(this.item.id);
  }

  #restoreDraft() {
    const draft = drafts.load(this.item.id);
    if (!draft) return;
    drafts.restore(draft, this.element);
    this.#setEditing(draft.isEditing);
    this.#explainScope();
  }

  /** Returns the field that holds the unsent text, if there is any. */
  #showUnsent() {
    /** @type {HTMLTextAreaElement} */
    const field = one(".unsent textarea", this.element);
    field.value = drafts.unsentText(this.item.id);
    one(".unsent", this.element).hidden = !field.value;
    return field.value ? field : undefined;
  }

  async #copyUnsent() {
    /** @type {HTMLTextAreaElement} */
    const field = one(".unsent textarea", this.element);
    // Over plain HTTP from another computer there is no clipboard, so selecting it is all that can be done.
    field.select();
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(field.value);
    toast("Copied.");
  }

  #ruleDialog() {
    return this.element.querySelector("dialog");
  }

  /** @returns {HTMLInputElement | null} */
  #scope() {
    return this.element.querySelector("[name=scope]:checked");
  }

  /**
   * @param {string} name
   * @returns {HTMLTextAreaElement | HTMLInputElement | null}
   */
  #field(name) {
    return this.element.querySelector(`[name=${name}]`);
  }
}

/** @param {HTMLElement} group Of radio buttons. */
function checkNext(group) {
  /** @type {HTMLInputElement[]} */
  const radios = all("[type=radio]", group);
  radios[(radios.findIndex((radio) => radio.checked) + 1) % radios.length].click();
}
