// Loads a file's diff when it is first opened.

import { call } from "./api.js";
import { hit, one, parse } from "./dom.js";

export function bindDiffs() {
  // The event does not bubble.
  document.addEventListener("toggle", load, { capture: true });
}

/** @param {Event} event */
async function load(event) {
  const file = hit(event, "[data-diff][open]:not([data-loaded])");
  if (!file) return;
  file.dataset.loaded = "";
  const query = new URLSearchParams({ path: JSON.parse(file.dataset.path ?? "") });
  const { html, error = "" } = await call("GET", `/inbox/diff/${file.dataset.diff}?${query}`);
  one(".loaded", file).replaceChildren(html ? parse(html) : error);
  // Opening it again tries again.
  if (!html) delete file.dataset.loaded;
}
