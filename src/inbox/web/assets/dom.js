// Helpers that every script uses: finding elements, parsing the daemon's HTML, and telling the person things.

const TOAST_MS = 5000;
/** How long a button that has just appeared ignores clicks, which would have been meant for something else. */
export const CLICK_GUARD_MS = 500;

/**
 * The element that the server's HTML is known to have.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T}
 */
export function one(selector, within = document) {
  const found = within.querySelector(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return /** @type {T} */ (found);
}

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T[]}
 */
export function all(selector, within = document) {
  return /** @type {T[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * The element around an event's target that matches.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function hit(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * The only place where a string becomes HTML, and it takes only what the daemon has rendered.
 * @param {string} html
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.adoptNode(one("*", template.content));
}

/**
 * Makes buttons that have just appeared ignore clicks for a moment.
 * @param {ParentNode} within
 * @param {string} selector
 */
export function guard(within, selector = "button") {
  for (const button of all(selector, within)) {
    button.ariaDisabled = "true";
    setTimeout(() => (button.ariaDisabled = button.ariaBusy), CLICK_GUARD_MS);
  }
}

/**
 * Shows a spinner on the button, and disables it, until `work` is done.
 * @template T
 * @param {HTMLElement} button
 * @param {Promise<T>} work
 */
export async function showBusy(button, work) {
  button.ariaDisabled = button.ariaBusy = "true";
  const result = await work;
  button.ariaDisabled = button.ariaBusy = null;
  return result;
}

/** @param {string} message For screen readers only. */
export function announce(message) {
  one("#news").textContent = message;
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  const element = one("#toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), TOAST_MS);
}
