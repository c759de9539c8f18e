// Usage: HOLDPOINT=target/release/holdpoint node tests/browser/measure.mjs [agents]
// Measures, in Chromium, how long a request takes to appear, and how the pages do with 500 pending requests and
// with 200 agents. With `agents`, it measures only those.
// Every request is parked by a real hook, and every time ends after the frame that shows the change.

import os from "node:os";

import { World, button, connection, launch, ready, visit } from "./world.mjs";

const SAMPLES = 30;
const LOADS = 5;
const CROWD = 500;
const AGENTS = 200;

const browser = await launch();
const world = new World(browser);

async function report(what, count, measure) {
  const times = [];
  while (times.length < count) times.push(await measure());
  const at = (share) => `${times.toSorted((a, b) => a - b)[Math.ceil(share * count) - 1].toFixed(0)} ms`;
  console.log(`| ${what} | ${at(0.5)} | ${at(0.95)} |`);
}

/** Runs in the page before its own scripts, and notes when each row is first painted. */
function instrument() {
  window.painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  window.arrivals = [];
  window.arrival = async (index) => {
    while (!window.arrivals[index])
      await new Promise((wake) => addEventListener("arrival", wake, { once: true }));
    return window.arrivals[index];
  };
  new MutationObserver(async (changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]);
    const rows = added.filter((node) => node.matches?.(".row, .agent"));
    if (!rows.length) return;
    await window.painted();
    const [at, sinceLoad] = [Date.now(), performance.now()];
    window.arrivals.push(...rows.map((row) => ({ id: row.dataset.id, at, sinceLoad })));
    dispatchEvent(new Event("arrival"));
  }).observe(document, { childList: true, subtree: true });
}

/** Runs in the page: the time from a key to the frame that shows another request. */
async function press(key) {
  const swapped = new Promise((resolve) =>
    new MutationObserver(resolve).observe(document.querySelector("#pane"), { childList: true }),
  );
  const started = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  await swapped;
  await window.painted();
  return performance.now() - started;
}

const hold = (n) =>
  world.hook("Bash", { command: `terraform destroy -target=db.n${n}` }, { session_id: `session-${n % 20}` });
const arrival = (page, index) => page.evaluate((index) => window.arrival(index), index);

function appearing(page, pending) {
  return report(`From the hook's start to its row, with ${pending} pending`, SAMPLES, async () => {
    const seen = await page.evaluate(() => window.arrivals.length);
    const started = Date.now();
    hold(CROWD + seen);
    const { id, at } = await arrival(page, seen);
    await world.run("deny", id);
    if (!pending) await button(page, "Continue").click();
    else await page.locator(`.row[data-id="${id}"][data-status=pending]`).waitFor({ state: "detached" });
    return at - started;
  });
}

function pressing(page, key, what) {
  return report(`From \`${key}\` to ${what}, with ${CROWD} pending`, SAMPLES, async () => {
    await ready(page, await page.locator(".card").getAttribute("data-id"));
    return page.evaluate(press, key);
  });
}

/** Runs in the page: the time at which `text` is first painted in an agent's row. */
async function paintedAt(text) {
  const list = document.querySelector("#agents");
  while (!list.textContent.includes(text))
    await new Promise((wake) => new MutationObserver(wake).observe(list, { childList: true, subtree: true }));
  await window.painted();
  return Date.now();
}

/** Runs in the page: the time from typing a letter to the frame that shows it. */
async function type() {
  const started = performance.now();
  document.execCommand("insertText", false, "a");
  await window.painted();
  return performance.now() - started;
}

async function instrumented(world) {
  const page = await world.open();
  await page.addInitScript(instrument);
  await page.reload();
  await connection(page, "live");
  return page;
}

async function measureAgents(world) {
  const said = "The table is there, and the tests pass. ".repeat(10);
  for (let n = 0; n < AGENTS; n++) await world.agent(`session-${n}`, "Add the orders table", n % 2 && said);
  const page = await instrumented(world);
  await report(`Loading the Agents page with ${AGENTS} agents`, LOADS, async () => {
    await visit(page, "/agents");
    return (await arrival(page, AGENTS - 1)).sinceLoad;
  });
  let turn = 0;
  const endTurn = (words) =>
    world.report(`session-${turn++ % AGENTS}`, "Stop", { last_assistant_message: words });
  await report(`From a Stop hook's start to its row, with ${AGENTS} agents`, SAMPLES, async () => {
    const [words, started] = [`Go on after turn ${turn}?`, Date.now()];
    const [at] = await Promise.all([page.evaluate(paintedAt, words), endTurn(words)]);
    return at - started;
  });
  await page.getByRole("textbox").last().focus();
  await report(`From a letter typed to its frame, with ${AGENTS} agents changing`, SAMPLES, async () => {
    await endTurn("Shall I go on?");
    return page.evaluate(type);
  });
}

async function measureRequests() {
  const page = await instrumented(world);
  await appearing(page, 0);

  for (let n = 0; n < CROWD; n++) {
    hold(n);
    if (n % 10 === 9) await arrival(page, SAMPLES + n);
  }
  await report(`Loading the page with ${CROWD} pending`, LOADS, async () => {
    await page.reload();
    return (await arrival(page, CROWD - 1)).sinceLoad;
  });
  await appearing(page, CROWD);
  await pressing(page, "j", "the next request");
  await pressing(page, "d", "denied and the next request");
}

const ofAgents = new World(browser);
try {
  console.log("| What | Median | 95th percentile |\n|---|--:|--:|");
  await measureAgents(ofAgents).finally(() => ofAgents.close());
  if (process.argv[2] !== "agents") await measureRequests();
  const load = os.loadavg()[0].toFixed(1);
  console.log(
    `\nChromium ${browser.version()}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}, load ${load}`,
  );
} finally {
  await world.close();
  await browser.close();
}
