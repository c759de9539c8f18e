// The stream of events from the daemon, which feed.rs serves.
//
// It passes each event to the page's listeners, reconnects from the last one seen, and shows when it is down.

import { credentials } from "./api.js";
import { synchronize } from "./clock.js";
import { one } from "./dom.js";

/** @import { Item } from "./api.js" */

const RETRY_MS = 1000;
/** The daemon sends a keep-alive event every 15 seconds. */
const SILENCE_MS = 35_000;

/**
 * A notice of lost work, as feed.rs renders it.
 * @typedef {{ id: string, title: string, text: string, html: string }} Loss
 */

/**
 * A change among the agents, as agents.rs sends it. The first on a connection has every row.
 * @typedef {object} AgentsUpdate
 * @property {number} needing How many need a person.
 * @property {string[]} order The id of every session.
 * @property {[string, string][]} changed Each a session's id and the HTML of its row.
 */

/** @typedef {Map<string, Item>} Waiting The pending requests by id, oldest first. */

/**
 * @typedef {object} Listener
 * @property {(waiting: Waiting) => void} [reset] A connection has opened. The feed keeps the map current.
 * @property {(item: Item, isNew: boolean) => void} [change]
 * @property {(notices: Loss[]) => void} [losses] All current notices, newest first.
 * @property {(update: AgentsUpdate) => void} [agents]
 * @property {boolean} [wantsAgentRows] Without this, an update has only its count.
 * @property {() => void} [pause] No news will come until the tab is looked at again.
 */

const STATES = {
  live: ["Live", ""],
  lost: ["Offline", "Connection lost. Reconnecting… If this goes on, run “holdpoint inbox”."],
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
  /** @type {AbortController | undefined} */
  let connection;
  /** @type {Waiting} */
  let waiting = new Map();
  let after = "";
  let timer = 0;

  /** @type {Record<string, (data: any) => void>} */
  const handlers = {
    /** @param {{ now: string, pending?: Item[] }} start */
    start({ now, pending }) {
      synchronize(now);
      report("live");
      if (pending) waiting = new Map(pending.map((item) => [item.id, item]));
      for (const listener of listeners) listener.reset?.(waiting);
    },
    /** @param {Loss[]} notices */
    losses(notices) {
      for (const listener of listeners) listener.losses?.(notices);
    },
    /** @param {AgentsUpdate} update */
    agents(update) {
      for (const listener of listeners) listener.agents?.(update);
    },
    /** @param {Item} item */
    request(item) {
      const isNew = item.pending && !waiting.has(item.id);
      if (item.pending) waiting.set(item.id, item);
      else waiting.delete(item.id);
      for (const listener of listeners) listener.change?.(item, isNew);
    },
  };

  function close() {
    connection?.abort();
    connection = undefined;
    clearTimeout(timer);
  }

  async function open() {
    close();
    const { signal } = (connection = new AbortController());
    expectEvent();
    // Not an EventSource, which cannot send the token in a header.
    const agents = listeners.some((listener) => listener.wantsAgentRows);
    const path = `/inbox/events?agents=${agents}${after && `&after=${after}`}`;
    const response = await fetch(path, { headers: credentials(), signal }).catch(() => undefined);
    for await (const { event, id, data } of eventsOf(response)) {
      if (signal.aborted) return;
      expectEvent();
      after = id ?? after;
      handlers[event]?.(JSON.parse(data));
    }
    if (!signal.aborted) retry(response?.status === 401 ? "signed-out" : "lost");
  }

  function expectEvent() {
    clearTimeout(timer);
    timer = setTimeout(() => retry("lost"), SILENCE_MS);
  }

  /** @param {keyof STATES} state */
  function retry(state) {
    close();
    report(state);
    timer = setTimeout(open, RETRY_MS);
  }

  shareConnections((isNeeded) => {
    if (!isNeeded) {
      close();
      for (const listener of listeners) listener.pause?.();
    } else if (!connection) {
      open();
    }
  });
}

/**
 * The fields of each server-sent event, until the connection ends. The daemon gives each field one line.
 * @param {Response | undefined} response
 * @returns {AsyncGenerator<Record<string, string>>}
 */
async function* eventsOf(response) {
  const reader = response?.ok ? response.body?.pipeThrough(new TextDecoderStream()).getReader() : undefined;
  for (let unfinished = ""; ;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const events = (unfinished + chunk.value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const event of events)
      yield Object.fromEntries(event.split("\n").map((line) => line.split(/: (.*)/s)));
  }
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
