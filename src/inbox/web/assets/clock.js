// Words each <time data-clock>, by the daemon's clock and in the reader's time zone.

import { all } from "./dom.js";

const URGENT_SECONDS = 30;
const DATE = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

let skew = 0;

/** @param {string} now The daemon's time. */
export function synchronize(now) {
  skew = Date.parse(now) - Date.now();
}

/** @param {ParentNode} within */
export function tick(within = document) {
  const now = Date.now() + skew;
  for (const time of /** @type {HTMLTimeElement[]} */ (all("time[data-clock]", within))) {
    const at = Date.parse(time.dateTime);
    const style = time.dataset.clock;
    const seconds = Math.max(0, Math.floor((style === "until" ? at - now : now - at) / 1000));
    const text = style === "date" ? DATE.format(at) : duration(seconds);
    if (time.textContent === text) continue;
    time.textContent = text;
    time.classList.toggle("urgent", style === "until" && seconds < URGENT_SECONDS);
  }
}

/** @param {number} seconds */
function duration(seconds) {
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit));
  if (days) return `${days}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  if (minutes >= 10) return `${minutes}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}
