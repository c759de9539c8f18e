// The form for an agent's questions, as views/questions.rs renders it.
//
// Where one choice is allowed, the person's own answer is one of the choices: typing picks it, and picking
// an option leaves the text in its field but out of the answer.

import { all, hit, one } from "./dom.js";

/** @param {HTMLElement} card */
export function bindQuestions(card) {
  card.addEventListener("input", (event) => {
    const question = hit(event, ".question");
    question?.classList.remove("missing");
    const radio = hit(event, ".own textarea") && question && ownRadio(question);
    if (radio) radio.checked = true;
  });
  card.addEventListener("click", (event) => {
    // Only for the pointer. The arrow keys click too, and must be able to pass this button.
    if (event.detail) hit(event, ".own input")?.parentElement?.querySelector("textarea")?.focus();
  });
  card.addEventListener("keydown", (event) => {
    const option = event.key === "Enter" && !event.ctrlKey && !event.metaKey && hit(event, ".question input");
    if (option) option.click();
  });
}

/**
 * Picks an option of the question that has the focus, or else of the first without an answer.
 * @param {HTMLElement} card
 * @param {number} index
 */
export function pick(card, index) {
  const questions = all(".question", card);
  const question = questions.find((each) => each.matches(":focus-within")) ?? questions.find(isUnanswered);
  const option = question && options(question)[index];
  option?.click();
  if (option?.type === "checkbox") option.focus();
}

/**
 * Marks the questions that have no answer, moves to the first, and returns their texts.
 * @param {HTMLElement} card
 */
export function markUnanswered(card) {
  const missing = all(".question", card).filter(isUnanswered);
  for (const question of missing) question.classList.add("missing");
  if (missing.length) {
    one("input, textarea", missing[0]).focus({ preventScroll: true });
    missing[0].scrollIntoView({ block: "nearest" });
  }
  return missing.map((question) => one(".asked", question).textContent);
}

/** @param {HTMLElement} card */
export function answers(card) {
  return Object.fromEntries(
    all(".question", card).map((question) => [
      JSON.parse(question.dataset.question ?? ""),
      answerTo(question),
    ]),
  );
}

/** @param {HTMLElement} question */
function answerTo(question) {
  const labels = options(question).flatMap((option) => (option.checked ? [JSON.parse(option.value)] : []));
  const hasText = ownRadio(question)?.checked ?? true;
  return { labels, text: hasText ? question.querySelector("textarea")?.value : undefined };
}

/** @param {HTMLElement} question */
function isUnanswered(question) {
  const { labels, text } = answerTo(question);
  return !labels.length && !text?.trim();
}

/**
 * @param {HTMLElement} question
 * @returns {HTMLInputElement[]}
 */
function options(question) {
  return all(".option input", question);
}

/**
 * @param {HTMLElement} question
 * @returns {HTMLInputElement | null}
 */
function ownRadio(question) {
  return question.querySelector(".own input");
}
