// Keeps the notices of lost work at the top of every page current, and handles their Dismiss buttons.

import { call } from "./api.js";
import { tick } from "./clock.js";
import { all, guard, hit, one, parse, toast } from "./dom.js";

/** @import { Listener, Loss } from "./feed.js" */

/**
 * @param {() => void} onShift Called when the page below has moved.
 * @returns {Listener}
 */
export function losses(onShift) {
  const section = one("#losses");
  const list = one("ul", section);
  /** An entry's own page has its notice already. */
  const own = document.querySelector("[data-entry]")?.getAttribute("data-entry");
  /** By their HTML, so that one that stays keeps the focus. @type {Map<string, HTMLElement>} */
  let rows = new Map();

  section.addEventListener("click", async (event) => {
    const button = hit(event, "[data-dismiss]");
    if (!button || button.ariaDisabled) return;
    const row = hit(event, ".loss");
    for (const { dataset } of row ? [row] : all(".loss", list)) {
      const { error } = await call("POST", `/inbox/dismiss/${dataset.id}`);
      if (error) return toast(error);
    }
    toast("Dismissed. It can still be undone from the Timeline.");
  });

  /** @param {Loss[]} notices */
  function show(notices) {
    const wanted = notices.filter(({ id }) => id !== own).map(({ html }) => html);
    if (wanted.length === rows.size && wanted.every((html) => rows.has(html))) return;
    for (const [html, row] of rows) if (!wanted.includes(html)) row.remove();
    rows = new Map(wanted.map((html) => [html, rows.get(html) ?? parse(html)]));
    [...rows.values()].forEach((row, index) => {
      if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
    });
    section.hidden = !rows.size;
    one("header", section).hidden = rows.size < 2;
    one("header b", section).textContent = `${rows.size} notices`;
    tick(section);
    guard(section);
    onShift();
  }

  return { losses: show };
}
