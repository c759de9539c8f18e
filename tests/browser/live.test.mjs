// What a page does when things change around it.

import assert from "node:assert/strict";

import { assertReply, test } from "./harness.mjs";
import { QUESTIONS, reviewer } from "./samples.mjs";
import { DESKTOP, button, connection, eventually, ready, row } from "./world.mjs";

const EVENTS = "**/inbox/events*";

test("of two tabs the first wins, and the second is told", async (world) => {
  const held = await world.bash("git reset --hard");
  const [fast, slow] = [await world.open(), await world.open()];
  const inFlight = new Promise((resolve) => slow.route("**/decision", resolve));
  await button(slow, "Approve").click();
  const late = await inFlight;
  await button(fast, "Deny").click();
  await assertReply(held, "deny");
  await late.continue();
  await slow.getByText("was already denied by web, so nothing has changed").waitFor();
  await slow.locator(".ending", { hasText: "Denied by web" }).waitFor();
});

test("a page that lost the daemon says so, then catches up and keeps its draft", async (world) => {
  const [kept, missed] = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  const page = await world.open();
  await page.getByRole("textbox").fill("Half a thought");
  await page.route(EVENTS, (route) => route.abort());
  await world.run("daemon", "stop");
  await page.getByText("Connection lost").waitFor();
  await world.run("approve", missed.id);
  const late = await world.park("AskUserQuestion", QUESTIONS);

  const resumed = page.waitForResponse(/events\?.*after=\d+/);
  await page.unroute(EVENTS);
  await resumed;
  await row(page, late.id).waitFor();
  await row(page, missed.id).waitFor({ state: "detached" });
  assert.equal(await page.title(), "(2) Inbox · holdpoint");
  await button(page, "Deny").click();
  await assertReply(kept, "deny", /Half a thought/);
});

test("updates leave typing alone, and a key never lands on another request", async (world) => {
  const advise = await reviewer(world);
  const first = await world.bash("rm -r notes");
  const page = await world.open();
  await page.getByRole("textbox").pressSequentially("wait");
  await advise({ decision: "deny", risk: "high", drifted: true, reason: "Nobody asked for <b>this</b>" });
  await page.getByText("Nobody asked for <b>this</b>").waitFor();
  const second = await world.bash("git reset --hard");
  await row(page, second.id).waitFor();
  await page.keyboard.type(" a second");
  await world.run("approve", first.id);
  await page.locator(".ending", { hasText: "Approved by cli" }).waitFor();
  assert.equal(await page.getByRole("textbox").inputValue(), "wait a second");

  await page.keyboard.press("Escape");
  await page.keyboard.press("a");
  await button(page, "Continue").click();
  await button(page, "Deny").click();
  await assertReply(second, "deny");
});

test("a second press meant for one request does not decide the next", async (world) => {
  const [first, second] = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  const page = await world.open();
  await ready(page, first.id);
  await page.evaluate(() => {
    const again = () =>
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
    new MutationObserver(again).observe(document.querySelector("#pane"), { childList: true });
  });
  await page.keyboard.down("a");
  await ready(page, second.id);
  // A repeat, as the key is still down.
  await page.keyboard.down("a");
  await button(page, "Deny").click();
  await assertReply(first, "allow");
  await assertReply(second, "deny");
});

test("no row moves under the pointer, and the list regroups when it leaves", async (world) => {
  const [shown, closed] = [await world.bash("rm -r notes"), await world.bash("rm notes/todo.md")];
  const pointed = await world.bash("git reset --hard", { session_id: "other" });
  const page = await world.open();
  await page.clock.install();
  await row(page, pointed.id).hover();
  const before = await row(page, pointed.id).boundingBox();
  await world.run("deny", closed.id);
  const arrived = await world.bash("rm notes/ideas.md");
  await row(page, arrived.id).waitFor();
  await page.clock.runFor(5000);
  assert.match(await row(page, closed.id).textContent(), /Denied by cli/);
  assert.deepEqual(await row(page, pointed.id).boundingBox(), before);

  await page.mouse.move(900, 700);
  await row(page, closed.id).waitFor({ state: "detached" });
  const order = await page.locator(".row").evaluateAll((rows) => rows.map((each) => each.dataset.id));
  assert.deepEqual(order, [shown.id, arrived.id, pointed.id]);
});

test("a tab in the background notifies once for a request, and moves on from a closed one", async (world) => {
  const page = await world.open({ ...DESKTOP, permissions: ["notifications"] });
  await page.evaluate(() => {
    document.hasFocus = () => false;
    window.raised = [];
    window.Notification = class extends Notification {
      constructor(title, options) {
        super(title, options);
        window.raised.push(options.tag);
      }
    };
  });
  await button(page, "Notify me").click();
  await page.getByText("You will be notified").waitFor();
  const first = await world.bash("rm -r notes");
  await ready(page, first.id);
  await world.run("daemon", "stop");
  await world.run("deny", first.id);
  const second = await world.bash("git reset --hard");
  await ready(page, second.id);
  assert.deepEqual(await page.evaluate(() => window.raised), [first.id, second.id]);
});

test("hidden tabs give up their connections, and take them up again", async (world) => {
  const viewers = (count) =>
    eventually(`${count} viewers`, async () => (await world.json("daemon", "status")).viewers === count);
  const old = await world.open();
  await old.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  const recent = await old.context().newPage();
  await recent.goto(old.url());
  await connection(recent, "live");
  await viewers(1);
  const held = await world.bash("rm -r notes");
  await recent.close();
  await row(old, held.id).waitFor();
});
