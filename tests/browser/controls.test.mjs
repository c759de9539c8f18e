// Keys, fields and buttons do what the person meant, at a desk and on a phone.

import assert from "node:assert/strict";

import { assertReply, test } from "./harness.mjs";
import { LONG_PLAN, PLAN, QUESTIONS } from "./samples.mjs";
import { PHONE, button, connection, message, ready, row } from "./world.mjs";

const answersOf = async (asked) => Object.values((await assertReply(asked, "allow")).updatedInput.answers);

test("a single choice is an option or the person's own words, whichever came last", async (world) => {
  const page = await world.open();
  const own = page.getByLabel("Your own answer").first();
  const [pick, type] = [() => page.getByLabel("SQLite").check(), () => own.fill("MySQL")];
  for (const [first, last, expected] of [
    [pick, type, "MySQL"],
    [type, pick, "SQLite"],
  ]) {
    const asked = await world.park("AskUserQuestion", { questions: QUESTIONS.questions.slice(0, 1) });
    await ready(page, asked.id);
    await first();
    await last();
    assert.equal(await own.inputValue(), "MySQL");
    await button(page, "Answer").click();
    assert.deepEqual(await answersOf(asked), [expected]);
  }
});

test("among the options, Enter ticks and a stray letter does nothing", async (world) => {
  const asked = await world.park("AskUserQuestion", QUESTIONS);
  const page = await world.open();
  await ready(page, asked.id);
  await page.keyboard.type("d21dt");
  await page.getByLabel("Docs").press("Enter");
  await page.keyboard.press("Control+Enter");
  assert.deepEqual(await answersOf(asked), ["SQLite", '"Lint, strict", Docs']);
});

test("Ctrl+Enter in the message sends it as the reason, and says so first", async (world) => {
  const plan = await world.park("ExitPlanMode", PLAN);
  const page = await world.open();
  await ready(page, plan.id);
  await message(page).press("Control+Enter");
  await page.keyboard.type("Keep the column");
  assert.equal(await page.locator(".message small").innerText(), "Ctrl+Enter Reject");
  await page.keyboard.press("Control+Enter");
  await assertReply(plan, "deny", /Keep the column/);
});

test("a decision shows that it is being sent, and its error goes when the connection is back", async (world) => {
  const held = await world.bash("rm -r notes");
  const page = await world.open();
  const inFlight = new Promise((resolve) => page.route("**/decision", resolve));
  await button(page, "Approve").click();
  await page.locator("[data-do=approve][aria-busy=true]").waitFor();
  assert.ok(await button(page, "Deny").isDisabled());
  await (await inFlight).abort();
  const error = page.getByText("Could not reach holdpoint.");
  await error.waitFor();

  await page.unrouteAll();
  await world.run("daemon", "stop");
  await error.waitFor({ state: "hidden" });
  await connection(page, "live");
  await button(page, "Approve").click();
  await assertReply(held, "allow");
});

test("Approve all has a key, and the focus goes on to the next request", async (world) => {
  const held = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  const other = await world.bash("rm notes/todo.md", { session_id: "other" });
  const page = await world.open();
  await ready(page, held[0].id);
  await page.keyboard.press("Shift+A");
  await page.keyboard.press("Control+Enter");
  for (const each of held) await assertReply(each, "allow");
  await page.locator(`.card[data-id="${other.id}"] h2:focus`).waitFor();
});

test("a grant can be given a duration", async (world) => {
  const held = await world.bash("git reset --hard");
  const page = await world.open();
  await page.getByRole("radio", { name: "Project" }).check();
  await page.getByLabel("for at most").pressSequentially("a day");
  await button(page, "Approve").click();
  await page.getByText("is not a time").waitFor();
  await page.getByLabel("for at most").fill("90m");
  await button(page, "Approve").click();
  await assertReply(held, "allow");
  const [{ created_at, expires_at }] = await world.json("grants");
  assert.equal(Date.parse(expires_at) - Date.parse(created_at), 90 * 60_000);
});

test("on a phone a plan opens at its top, keeps its layout, and has the reason beside Reject", async (world) => {
  const plans = [await world.park("ExitPlanMode", LONG_PLAN), await world.park("ExitPlanMode", LONG_PLAN)];
  const page = await world.open(PHONE);
  const pane = page.locator("#pane");
  await row(page, plans[0].id).tap();
  await pane.evaluate((element) => element.scrollTo(0, 900));
  await button(page, "All requests").dispatchEvent("click");
  await row(page, plans[1].id).tap();
  await ready(page, plans[1].id);
  assert.deepEqual(
    await pane.evaluate((each) => [each.scrollTop, each.scrollWidth - each.clientWidth]),
    [0, 0],
  );

  const linesIn = (element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return new Set([...range.getClientRects()].map(({ top }) => top)).size;
  };
  assert.equal(await page.getByRole("cell", { name: "Irreversible" }).evaluate(linesIn), 1);
  assert.ok((await page.getByRole("cell", { name: "A report still reads" }).evaluate(linesIn)) <= 2);
  assert.equal(await page.locator(".prose pre code").last().evaluate(linesIn), 3);

  const [field, reject] = [await message(page).boundingBox(), await button(page, "Reject").boundingBox()];
  assert.ok(reject.y - field.y < 80 && reject.y + reject.height <= PHONE.viewport.height);
});

test("the list names each agent in full, and tells projects with one name apart", async (world) => {
  world.project("old/shop");
  await world.bash("rm -r notes");
  await world.bash("git reset --hard");
  await world.bash("rm -r notes", { project: "old/shop" });
  const page = await world.open({ viewport: { width: 320, height: 640 } });
  await button(page, "Approve all").waitFor();
  const agent = page.locator(".group h2 > span").first();
  assert.ok(await agent.evaluate((name) => name.scrollWidth <= name.clientWidth));
  const names = await page.locator(".group h2 b").allInnerTexts();
  assert.deepEqual(names, [`${world.home.split("/").at(-1)}/shop (main)`, "old/shop (main)"]);
});
