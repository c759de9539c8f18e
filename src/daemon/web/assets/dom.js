// The few things that every script needs from the page.

const TOAST_MS = 4000;
/** How long a button that has just come up takes no click, which would have been meant for something else. */
export const SETTLE_MS = 500;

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
 * @param {ParentNode} within
 * @param {string} selector
 */
export function settle(within, selector = "button") {
  for (const button of all(selector, within)) {
    button.ariaDisabled = "true";
    setTimeout(() => (button.ariaDisabled = button.ariaBusy), SETTLE_MS);
  }
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  const element = one("#toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), TOAST_MS);
}
