// What the person types is kept, is delivered where it can be, and is never shown as what happened.

import assert from "node:assert/strict";

import { assertReply, test } from "./harness.mjs";
import { QUESTIONS } from "./samples.mjs";
import { button, connection, follow, message, ready, row } from "./world.mjs";

const unsent = (page) => page.getByRole("textbox", { name: "Not sent." });

/** Runs in the page: delays the part of the feed that says that a request has ended. */
function holdEndings() {
  const allowed = new Promise((resolve) => (window.letEndingsThrough = resolve));
  const read = ReadableStreamDefaultReader.prototype.read;
  ReadableStreamDefaultReader.prototype.read = async function () {
    const chunk = await read.call(this);
    if (chunk.value?.includes?.('"pending":false')) await allowed;
    return chunk;
  };
}

test("a draft survives a reload and a visit to History, and is then delivered", async (world) => {
  await world.bash("git reset --hard");
  const [asked, held] = [await world.park("AskUserQuestion", QUESTIONS), await world.bash("rm -r notes")];
  const page = await world.open();
  await row(page, asked.id).click();
  await page.getByLabel("Your own answer").first().fill("DuckDB");
  await page.getByLabel("Docs").check();
  await row(page, held.id).click();
  await message(page).fill("Only the list");
  await button(page, "Edit").click();
  await page.getByLabel("Run this instead").fill("rm notes/todo.md");

  await page.reload();
  await follow(page, page.getByRole("link", { name: "History" }));
  await follow(page, page.getByRole("link", { name: "Inbox" }));
  await button(page, "Approve edit").click();
  const reply = await assertReply(held, "allow");
  assert.equal(reply.updatedInput.command, "rm notes/todo.md");
  assert.match(reply.additionalContext, /Only the list/);
  await row(page, asked.id).getByText("Draft").click();
  await button(page, "Answer").click();
  assert.deepEqual(Object.values((await assertReply(asked, "allow")).updatedInput.answers), [
    "DuckDB",
    "Docs",
  ]);
});

test("a request decided elsewhere shows what happened, and the draft apart as not sent", async (world) => {
  const asked = await world.park("AskUserQuestion", QUESTIONS);
  const page = await world.open();
  await page.getByLabel("Docs").check();
  await page.getByLabel("Your own answer").first().fill("DuckDB");
  const [database, checks] = QUESTIONS.questions.map(({ question }) => question);
  await world.run(
    "answer",
    asked.id,
    "--answers",
    JSON.stringify({ [database]: "SQLite", [checks]: "Lint, strict" }),
  );
  assert.equal(await unsent(page).inputValue(), "DuckDB");
  assert.deepEqual(await page.locator(".option:has(:checked) b").allTextContents(), [
    "SQLite",
    "Lint, strict",
  ]);
  assert.equal(await page.getByRole("textbox").count(), 1);
});

test("text for a request that ends out of sight stays until it is dismissed", async (world) => {
  const [first, second] = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  const page = await world.open();
  await message(page).fill("Ask me after lunch");
  await row(page, second.id).click();
  await follow(page, page.getByRole("link", { name: "Grants" }));
  await world.run("approve", first.id);
  await follow(page, page.getByRole("link", { name: "Inbox" }));
  await row(page, first.id).getByText("Not sent").waitFor();
  assert.equal(await unsent(page).inputValue(), "Ask me after lunch");
  await button(page, "Continue").click();
  await page.reload();
  await ready(page, second.id);
  assert.equal(await page.locator(".row").count(), 1);
});

test("text outlasts an expiry, can be copied, and is there when the agent tries again", async (world) => {
  const page = await world.open({ permissions: ["clipboard-read", "clipboard-write"] });
  // The page is kept from hearing of the expiry until the text is typed, however slow this machine is.
  await page.addInitScript(holdEndings);
  await page.reload();
  await connection(page, "live");
  world.write(".holdpoint/config.toml", 'window = "5s"');
  const first = world.hook("Bash", { command: "rm -r notes" });
  await message(page).fill("Keep the ideas");
  await first;
  await page.evaluate(() => window.letEndingsThrough());
  world.write(".holdpoint/config.toml", 'window = "30m"');
  await page.locator(".outcome", { hasText: "Expired" }).waitFor();
  await button(page, "Copy").click();
  await page.getByText("Copied.").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "Keep the ideas");

  const again = await world.bash("rm -r notes");
  await row(page, again.id).click();
  await button(page, "Deny").click();
  await assertReply(again, "deny", /Keep the ideas/);
  await page.getByText("Nobody is waiting").waitFor();
});

test("a note goes on to the request that asks again", async (world) => {
  const held = await world.bash("rm -r notes");
  const page = await world.open();
  await message(page).fill("Tell me what was in it");
  await page.getByRole("radio", { name: "Always" }).check();
  world.write("shop/notes/new.md", "more work\n");
  await button(page, "Approve").click();
  await page.getByText("Asked again:", { exact: true }).waitFor();
  assert.equal(await message(page).inputValue(), "Tell me what was in it");
  await button(page, "Approve").click();
  assert.match((await assertReply(held, "allow")).additionalContext, /Tell me what was in it/);
  assert.deepEqual(await world.json("grants"), []);
});

test("a hand-back delivers the message, and keeps an edit that cannot go with it", async (world) => {
  const call = { tool_use_id: "toolu_handed_back" };
  const held = await world.bash("rm -r notes", call);
  const page = await world.open();
  await message(page).fill("Check with me first");
  await button(page, "Edit").click();
  await page.getByLabel("Run this instead").fill("rm notes/todo.md");
  await button(page, "Hand back to terminal").click();
  await assertReply(held, "ask");
  const after = { ...call, hook_event_name: "PostToolUse" };
  const ended = await world.hook("Bash", { command: "rm -r notes" }, after);
  assert.match(ended.additionalContext, /Check with me first/);
  assert.equal(await unsent(page).inputValue(), "rm notes/todo.md");
});

test("an edit is reported as the edit, and as denied if a rule denies it", async (world) => {
  world.write(
    ".holdpoint/config.toml",
    'window = "30m"\n[[rule]]\nmatch = "Bash(make deploy)"\naction = "deny"',
  );
  const page = await world.open();
  const approveAs = async (command) => {
    const held = await world.bash("rm -r notes");
    await button(page, "Edit").click();
    await page.getByLabel("Run this instead").fill(command);
    await button(page, "Approve edit").click();
    return held;
  };
  await assertReply(await approveAs("rm notes/todo.md"), "allow");
  await page.locator("#toast", { hasText: /^Approved.*rm notes\/todo\.md$/ }).waitFor();
  await assertReply(await approveAs("make deploy"), "deny");
  await page.locator("#toast", { hasText: "Denied by a rule" }).waitFor();
  await page.locator(".outcome", { hasText: "Denied by a rule" }).waitFor();
  assert.equal(await unsent(page).inputValue(), "make deploy");
});

test("keys typed into a field whose request has just ended are not shortcuts", async (world) => {
  const [first, second] = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  const page = await world.open();
  await message(page).focus();
  await world.run("deny", first.id);
  await page.locator(".outcome").waitFor();
  await page.keyboard.type("just a moment");
  assert.equal(await page.locator(".card").getAttribute("data-id"), first.id);
  assert.equal((await world.json("show", second.id)).status, "pending");
});

test("Approve all leaves out a command that is being edited, and says so", async (world) => {
  const [edited, noted, plain] = [
    await world.bash("rm -r notes"),
    await world.bash("git reset --hard"),
    await world.bash("rm notes/ideas.md"),
  ];
  const page = await world.open();
  await button(page, "Edit").click();
  await page.getByLabel("Run this instead").fill("rm notes/todo.md");
  await row(page, noted.id).click();
  await message(page).fill("Then pull");
  await page.reload();
  await button(page, "Approve all").click();
  assert.match(await page.locator(".left-out").innerText(), /editing the command: Delete .*notes/);
  await button(page, "Approve 2").click();
  assert.match((await assertReply(noted, "allow")).additionalContext, /Then pull/);
  await assertReply(plain, "allow");
  await button(page, "Approve edit").click();
  assert.equal((await assertReply(edited, "allow")).updatedInput.command, "rm notes/todo.md");
});

test("a Deny all that fails keeps its message and what is left, to try again", async (world) => {
  const held = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  const page = await world.open();
  const dialog = page.getByRole("dialog");
  await page.route(`**/${held[1].id}/decision`, (route) => route.abort());
  await button(page, "Deny all").click();
  await message(dialog).fill("Not on a Friday");
  await button(page, "Deny 2").click();
  await dialog.getByText("Denied 1 of 2. Could not reach holdpoint.").waitFor();
  await button(page, "Deny 1").waitFor();

  await page.unrouteAll();
  await page.reload();
  await connection(page, "live");
  await page.keyboard.press("Shift+D");
  await button(page, "Deny 1").click();
  for (const each of held) await assertReply(each, "deny", /Not on a Friday/);
});
