// One request in the pane. Its form lasts as long as the request, so nothing typed is ever lost.

import { decide, withMessage } from "./api.js";
import { tick } from "./clock.js";
import { SETTLE_MS, all, hit, one, parse, toast } from "./dom.js";

/** @import { Decision } from "./api.js" */

const LONGEST_TITLE = 60;
/** @type {Record<string, string>} */
const DONE = { approve: "Approved", deny: "Denied", answer: "Answered", release: "Handed back" };

export class Card {
  #isSending = false;
  #isSettling = false;
  #onDone;

  /**
   * @param {HTMLElement} element
   * @param {(card: Card) => void} onDone Called when the person has finished with it.
   */
  constructor(element, onDone) {
    this.element = element;
    this.id = element.dataset.id ?? "";
    this.#onDone = onDone;
    element.addEventListener("submit", (event) => event.preventDefault());
    element.addEventListener("click", (event) => this.#act(hit(event, "[data-do]")));
    element.addEventListener("input", (event) => {
      hit(event, ".question")?.classList.remove("missing");
      this.#complain("");
      this.#explainScope();
    });
    if (!this.isPending) this.#lock();
  }

  get isPending() {
    return this.element.dataset.status === "pending";
  }

  get hasDraft() {
    return this.#fields().some((field) => field.value !== field.defaultValue);
  }

  /** @param {string} html The request as it stands now. */
  update(html) {
    const fresh = parse(html);
    tick(fresh);
    for (const slot of all("[data-slot]", fresh)) {
      one(`[data-slot=${slot.dataset.slot}]`, this.element).replaceChildren(...slot.childNodes);
    }
    if (this.isPending && fresh.dataset.status !== "pending") this.#close();
    this.element.dataset.status = fresh.dataset.status;
  }

  /** For a request of which the daemon no longer says anything. */
  abandon() {
    one("[data-slot=outcome]", this.element).textContent = "This request is no longer waiting.";
    this.#close();
    this.element.dataset.status = "closed";
  }

  /** Takes no decision for a moment. */
  settle() {
    const set = (/** @type {boolean} */ isSettling) => {
      this.#isSettling = isSettling;
      for (const button of all(".actions button", this.element)) button.ariaDisabled = String(isSettling);
    };
    set(true);
    setTimeout(() => set(false), SETTLE_MS);
  }

  focus() {
    one("h2", this.element).focus({ preventScroll: true });
  }

  /** @param {string} action The `data-do` of a button, which the card need not have. */
  press(action) {
    this.#act(this.element.querySelector(`[data-do=${action}]`));
  }

  write() {
    this.#fields()
      .find((field) => field.name !== "command")
      ?.focus();
  }

  nextScope() {
    const scopes = this.#inputs("[name=scope]");
    scopes[(scopes.findIndex((scope) => scope.checked) + 1) % scopes.length]?.click();
  }

  /**
   * Picks an option of the question that has the focus, or else of the first without an answer.
   * @param {number} index
   */
  pick(index) {
    const questions = all(".question", this.element);
    const question = questions.find((each) => each.matches(":focus-within")) ?? questions.find(isUnanswered);
    const option = question?.querySelectorAll("input")[index];
    option?.click();
    if (option?.type === "checkbox") option.focus();
  }

  /** @param {HTMLElement | null} button */
  #act(button) {
    const action = button?.dataset.do;
    if (action === "next") return this.#onDone(this);
    if (!button || !this.isPending || this.#isSettling || this.#isSending) return;
    const message = this.#field("message")?.value ?? "";
    switch (action) {
      case "approve":
        return this.#send({ ...withMessage(action, message), ...this.#terms() });
      case "deny":
        // A question has no message field, so what was typed as an answer is the reason.
        return this.#send(withMessage(action, message || this.#ownWords()));
      case "release":
        return this.#send({ decision: action });
      case "answer":
        return this.#answer();
      case "edit":
        return this.#toggleEditor(button);
      case "clear":
        button.parentElement?.querySelector("textarea")?.focus();
        for (const input of button.closest(".question")?.querySelectorAll("input") ?? [])
          input.checked = false;
    }
  }

  /** What an approval is for: the edited command once, or the agent's own with a scope. */
  #terms() {
    const editor = this.#field("command");
    if (!editor || editor.closest("[hidden]"))
      return { scope: this.#inputs("[name=scope]:checked")[0]?.value };
    return editor.value === editor.defaultValue ? {} : { command: editor.value };
  }

  #ownWords() {
    const fields = /** @type {HTMLTextAreaElement[]} */ (all(".question textarea", this.element));
    return fields
      .map((field) => field.value)
      .filter(Boolean)
      .join("\n");
  }

  #answer() {
    const questions = all(".question", this.element);
    const missing = questions.filter(isUnanswered);
    if (missing.length) {
      for (const question of missing) question.classList.add("missing");
      one("input, textarea", missing[0]).focus({ preventScroll: true });
      missing[0].scrollIntoView({ block: "nearest" });
      return this.#complain(
        `Still to answer: ${missing.map((each) => one(".asked", each).textContent).join(" ")}`,
      );
    }
    const answers = questions.map((question) => [
      JSON.parse(question.dataset.question ?? ""),
      answerTo(question),
    ]);
    return this.#send({ decision: "answer", answers: Object.fromEntries(answers) });
  }

  /** @param {HTMLElement} button */
  #toggleEditor(button) {
    const editor = one(".editor", this.element);
    const isEditing = Boolean(editor.hidden);
    editor.hidden = !isEditing;
    one("span", button).textContent = isEditing ? "Cancel edit" : "Edit";
    one("[data-do=approve] span", this.element).textContent = isEditing ? "Approve edit" : "Approve";
    for (const scopes of all(".scopes", this.element)) scopes.hidden = isEditing;
    if (!isEditing) return;
    /** @type {HTMLTextAreaElement} */
    const field = one("textarea", editor);
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
  }

  #explainScope() {
    for (const scope of this.#inputs("[name=scope]:checked")) {
      const [output, meaning] = [one("output", this.element), scope.dataset.meaning ?? ""];
      if (output.textContent !== meaning) output.textContent = meaning;
    }
  }

  /** @param {Decision} decision */
  async #send(decision) {
    this.#isSending = true;
    const reply = await decide(this.id, { ...decision, digest: this.element.dataset.digest });
    this.#isSending = false;
    if (reply.error) return this.#complain(reply.error);
    const done = reply.delivery === "sent" ? "Sent, unless the terminal was first" : DONE[decision.decision];
    toast(`${done}: ${clip(one("h2", this.element).textContent ?? "")}`);
    this.#onDone(this);
  }

  /** @param {string} problem */
  #complain(problem) {
    one(".problem", this.element).textContent = problem;
  }

  #close() {
    // The buttons are about to go, and would take the focus with them.
    if (this.element.querySelector("button:focus, input:focus")) this.focus();
    this.#lock();
  }

  /** Text fields stay selectable, so that a draft can still be copied. */
  #lock() {
    for (const field of this.#fields()) field.readOnly = true;
    for (const input of this.#inputs("input")) input.disabled = true;
  }

  #fields() {
    return [...this.element.querySelectorAll("textarea")];
  }

  /** @param {string} name */
  #field(name) {
    return this.#fields().find((field) => field.name === name);
  }

  /**
   * @param {string} selector
   * @returns {HTMLInputElement[]}
   */
  #inputs(selector) {
    return all(selector, this.element);
  }
}

/** @param {string} title */
function clip(title) {
  return title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE - 1)}…` : title;
}

/** @param {HTMLElement} question */
function answerTo(question) {
  const picked = [...question.querySelectorAll("input")].filter((input) => input.checked);
  return {
    labels: picked.map((input) => JSON.parse(input.value)),
    text: question.querySelector("textarea")?.value,
  };
}

/** @param {HTMLElement} question */
function isUnanswered(question) {
  const { labels, text } = answerTo(question);
  return !labels.length && !text?.trim();
}
