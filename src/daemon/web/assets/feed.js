// The connection to the daemon. It resumes from the last event seen, and says plainly when it is down.

import { call } from "./api.js";
import { synchronize } from "./clock.js";
import { one } from "./dom.js";

const RETRY_MS = 1000;
/** The daemon sends a pulse every 15 seconds. */
const SILENCE_MS = 35_000;

/**
 * A request, as feed.rs renders it.
 * @typedef {object} Item
 * @property {string} id
 * @property {"approval" | "question" | "plan"} kind
 * @property {boolean} pending
 * @property {string} title
 * @property {string} project
 * @property {string} group HTML
 * @property {string} row HTML
 * @property {string} card HTML
 */

/**
 * A notice of lost work, as feed.rs renders it.
 * @typedef {{ id: string, title: string, text: string, html: string }} Loss
 */

/** @typedef {Map<string, Item>} Waiting The pending requests by id, oldest first. */

/**
 * @typedef {object} Listener
 * @property {(waiting: Waiting) => void} [reset] A connection has opened. The feed keeps the map current.
 * @property {(item: Item, isNew: boolean) => void} [change]
 * @property {(standing: Loss[]) => void} [losses] All the notices that stand, newest first.
 * @property {() => void} [pause] No news will come until the tab is looked at again.
 */

const STATES = {
  live: ["Live", ""],
  lost: ["Offline", "Connection lost. Retrying… If it lasts, run “holdpoint inbox”."],
  "signed-out": ["Signed out", "You are signed out. Run “holdpoint inbox” to sign in again."],
};

/** @param {keyof STATES} state */
function report(state) {
  if (document.body.dataset.connection === state) return;
  document.body.dataset.connection = state;
  [one("#connection").textContent, one("#offline").textContent] = STATES[state];
}

/** @param {Listener[]} listeners */
export function follow(listeners) {
  /** @type {EventSource | undefined} */
  let source;
  /** @type {Waiting} */
  let waiting = new Map();
  let after = "";
  let timer = 0;

  function close() {
    source?.close();
    source = undefined;
    clearTimeout(timer);
  }

  function open() {
    close();
    source = new EventSource(`/inbox/events${after && `?after=${after}`}`);
    source.addEventListener("error", fail);
    source.addEventListener("pulse", heard);
    source.addEventListener("start", (event) => {
      const { now, pending } = JSON.parse(event.data);
      heard(event);
      synchronize(now);
      report("live");
      if (pending) waiting = new Map(pending.map((/** @type {Item} */ item) => [item.id, item]));
      for (const listener of listeners) listener.reset?.(waiting);
    });
    source.addEventListener("losses", (event) => {
      for (const listener of listeners) listener.losses?.(JSON.parse(event.data));
    });
    source.addEventListener("request", (event) => {
      /** @type {Item} */
      const item = JSON.parse(event.data);
      heard(event);
      const isNew = item.pending && !waiting.has(item.id);
      if (item.pending) waiting.set(item.id, item);
      else waiting.delete(item.id);
      for (const listener of listeners) listener.change?.(item, isNew);
    });
    timer = setTimeout(fail, SILENCE_MS);
  }

  /** @param {MessageEvent} event */
  function heard(event) {
    after = event.lastEventId;
    clearTimeout(timer);
    timer = setTimeout(fail, SILENCE_MS);
  }

  async function fail() {
    close();
    if (document.body.dataset.connection !== "signed-out") report("lost");
    timer = setTimeout(open, RETRY_MS);
    // An EventSource does not tell why it failed.
    if ((await call("GET", "/v1/status")).status === 401) report("signed-out");
  }

  shareConnections((isNeeded) => {
    if (!isNeeded) {
      close();
      for (const listener of listeners) listener.pause?.();
    } else if (!source) {
      open();
    }
  });
}

/**
 * A browser allows six connections to a host, so six forgotten tabs would block a seventh. Of the
 * hidden tabs, only the one that holds a lock stays connected, and so only that one notifies.
 * @param {(isNeeded: boolean) => void} connect
 */
function shareConnections(connect) {
  // Plain HTTP has locks only on loopback.
  if (!navigator.locks) return connect(true);
  let isLeader = false;
  let queued = new AbortController();
  const update = () => connect(isLeader || !document.hidden);

  /** @param {LockOptions} options */
  async function lead(options) {
    let wasGranted = false;
    const hold = () => {
      isLeader = wasGranted = true;
      update();
      return new Promise(() => {});
    };
    // It ends only when another tab steals the lock, or this one leaves the queue to steal it.
    await navigator.locks.request("feed", options, hold).catch(() => {});
    if (!wasGranted) return;
    isLeader = false;
    update();
    queued = new AbortController();
    lead({ signal: queued.signal });
  }

  document.addEventListener("visibilitychange", () => {
    update();
    if (document.hidden || isLeader) return;
    queued.abort();
    lead({ steal: true });
  });
  lead({ steal: true });
}
