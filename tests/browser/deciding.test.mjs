// Each action of the inbox, checked against what the waiting hook printed.

import assert from "node:assert/strict";

import { assertReply, test } from "./harness.mjs";
import { PLAN, QUESTIONS } from "./samples.mjs";
import { PHONE, button, connection, follow, ready, row } from "./world.mjs";

test("ticks and typed text all arrive, and a form with a gap is not sent", async (world) => {
  const page = await world.open();
  const asked = await world.park("AskUserQuestion", QUESTIONS);
  await page.getByLabel("Lint, strict").check();
  await page.getByLabel('Tests "ß"').check();
  await page.getByLabel("Your own answer").last().fill("and a fuzzer");
  await button(page, "Answer").click();
  await page.getByText("Still to answer: Which database").waitFor();

  await page.getByLabel("SQLite").check();
  await page.getByRole("radio", { name: "Something else" }).click();
  await page.keyboard.type("DuckDB");
  await button(page, "Answer").click();
  const { updatedInput } = await assertReply(asked, "allow");
  const [database, checks] = QUESTIONS.questions.map(({ question }) => updatedInput.answers[question]);
  assert.equal(database, "DuckDB");
  assert.match(checks, /Lint, strict.*Tests.*ß.*and a fuzzer/);
  assert.deepEqual(updatedInput.questions, QUESTIONS.questions);
});

test("an edited command runs in place of the agent's", async (world) => {
  const held = await world.bash("cargo fmt && rm -rf notes");
  const page = await world.open();
  assert.equal(await page.locator(".command mark").textContent(), "rm -rf notes");
  assert.match(await page.locator(".note.good").textContent(), /^Can be undone: .*2 files/);
  assert.deepEqual(await page.locator(".lost-lines .removed").allTextContents(), ["-- rest", "-- ship"]);
  await button(page, "Edit").click();
  await page.getByLabel("Run this instead").fill("rm notes/todo.md");
  await button(page, "Approve edit").click();
  assert.equal((await assertReply(held, "allow")).updatedInput.command, "rm notes/todo.md");
  await page.getByText("Nobody is waiting").waitFor();
});

test("an edit that risks more is asked again, and a refused one says why", async (world) => {
  const held = await world.bash("rm notes/todo.md");
  const page = await world.open();
  await button(page, "Edit").click();
  await page.getByLabel("Run this instead").fill(" ");
  await button(page, "Approve edit").click();
  await page.getByText("The edited command is empty").waitFor();
  await page.getByLabel("Run this instead").fill("rm -r notes");
  await page.keyboard.press("Control+Enter");
  await page.getByText("Asked again:", { exact: true }).waitFor();
  await button(page, "Hand back to terminal").click();
  await assertReply(held, "ask", /handed this back/);
});

test("a plan is rendered, and rejected with feedback on a phone", async (world) => {
  await world.bash("rm -rf notes");
  const plan = await world.park("ExitPlanMode", PLAN);
  const page = await world.open(PHONE);
  await row(page, plan.id).tap();
  await page.getByRole("cell", { name: "4 min" }).waitFor();
  await page.getByRole("textbox").fill("Keep the old column");
  await page.goBack();
  await row(page, plan.id).tap();
  await button(page, "Reject").tap();
  await assertReply(plan, "deny", /rejected this plan.*Keep the old column/);
});

test("a scope makes a grant, which lasts until it is revoked", async (world) => {
  const held = await world.bash("git reset --hard");
  const page = await world.open();
  await page.getByRole("radio", { name: "Project" }).check();
  await page.getByText("in this project and its worktrees").waitFor();
  await button(page, "Approve").click();
  await assertReply(held, "allow", /approved by web/);
  await assertReply({ reply: world.hook("Bash", { command: "git reset --hard" }) }, "allow", /grant/);

  await follow(page, page.getByRole("link", { name: "Grants" }));
  await page.getByRole("button", { name: "Revoke git.discard" }).click();
  await page.getByText("Revoked.").waitFor();
  const again = await world.bash("git reset --hard");
  await follow(page, page.getByRole("link", { name: "Inbox 1" }));
  await button(page, "Deny").click();
  await assertReply(again, "deny");
});

test("deciding all covers those that were listed, and no others", async (world) => {
  const listed = [await world.bash("rm notes/todo.md"), await world.bash("rm notes/ideas.md")];
  const others = [
    await world.park("ExitPlanMode", PLAN),
    await world.bash("rm -r notes", { session_id: "other" }),
  ];
  const page = await world.open();
  await button(page, "Approve all").click();
  await page.keyboard.press("Escape");
  await button(page, "Deny all").click();
  others.push(await world.bash("git reset --hard"));
  await row(page, others[2].id).waitFor();
  await page.locator("#bulk textarea").fill("Not today");
  await button(page, "Deny 2").click();
  for (const held of listed) await assertReply(held, "deny", /Not today/);
  assert.deepEqual(
    (await world.json("pending")).map(({ id }) => id),
    others.map(({ id }) => id),
  );
});

test("the keyboard alone clears the inbox", async (world) => {
  const [first, second] = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  const asked = await world.park("AskUserQuestion", QUESTIONS);
  const page = await world.open();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("j", "m");
  await page.keyboard.type("a bad idea");
  await press("Escape", "d");
  await assertReply(second, "deny", /a bad idea/);
  await ready(page, asked.id);
  await press("2", "1", "3", "Control+Enter");
  assert.match(
    Object.values((await assertReply(asked, "allow")).updatedInput.answers).join("|"),
    /^SQLite\|.*Lint.*Docs$/,
  );
  await ready(page, first.id);
  await press("s", "s", "a");
  await assertReply(first, "allow");
  assert.equal((await world.json("grants"))[0].scope, "session");
});

test("history filters its calls, and links each to its request", async (world) => {
  const [removed, denied] = [await world.bash("rm -r notes"), await world.bash("git reset --hard")];
  await world.run("approve", removed.id);
  await world.run("deny", denied.id, "--reason", "Mine");
  await removed.reply;
  const page = await world.open();
  await follow(page, page.getByRole("link", { name: "History" }));
  assert.equal(await page.locator(".entry").count(), 2);
  await page.getByLabel("Outcome").selectOption("denied");
  await follow(page, button(page, "Filter"));
  await page.waitForURL(/outcome=denied/);
  await page.locator(".entry a").click();
  await connection(page, "live");
  assert.match(await page.locator(".ending").textContent(), /Denied by cli.*Mine/);
});

test("a request shows its task, its branch and the agent's own words, and its title only once", async (world) => {
  await world.hook(undefined, undefined, {
    hook_event_name: "UserPromptSubmit",
    prompt: "Fix the flaky test",
  });
  const input = { command: "rm -r notes", description: "Tidy up" };
  await world.park("Bash", input, { agent_id: "a1", agent_type: "Explore" });
  const page = await world.open();
  assert.match(
    await page.locator(".context").innerText(),
    /The agent says\s+“Tidy up”\s+Its task\s+Fix the flaky test/,
  );
  assert.match(await page.locator(".origin").innerText(), /shop \(main\).*subagent Explore/s);
  const title = await page.locator("#card-title").innerText();
  assert.equal((await page.locator(".card").innerText()).split(title).length, 2);
});

test("Hand back is not offered for an agent that has no prompt", async (world) => {
  const page = await world.open();
  const held = await world.bash("rm -r notes", { host: "codex", turn_id: "turn-1", prompt_id: undefined });
  await ready(page, held.id);
  assert.equal(await button(page, "Hand back to terminal").count(), 0);
  await page.keyboard.type("td");
  await assertReply(held, "deny", /denied/);
});

test("a plan goes on in the terminal's default mode, or in the one chosen", async (world) => {
  const page = await world.open();
  for (const chosen of [undefined, "default"]) {
    const { id } = await world.park("ExitPlanMode", PLAN, { hook_event_name: "PermissionRequest" });
    await ready(page, id);
    if (chosen) await page.getByLabel("Continue with").selectOption(chosen);
    await button(page, "Approve plan").click();
    await page.getByText("Nobody is waiting").waitFor();
    const { decision, modes } = await world.json("show", id);
    assert.equal(decision.mode, chosen ?? modes[0].mode);
  }
});

test("Stop asking shows its rule first, and then adds exactly that", async (world) => {
  const held = await world.bash("git reset --hard");
  const before = world.read(".holdpoint/config.toml");
  const page = await world.open();
  await page.getByRole("textbox").fill("Go ahead");
  await button(page, "Stop asking about this").click();
  const rule = await page.getByRole("dialog").locator("pre").innerText();
  await button(page, "Cancel").click();
  assert.equal(world.read(".holdpoint/config.toml"), before);

  await button(page, "Stop asking about this").click();
  await button(page, "Add rule and approve").click();
  assert.match((await assertReply(held, "allow")).additionalContext, /Go ahead/);
  assert.match(rule, /git reset --hard/);
  assert.ok(world.read(".holdpoint/config.toml").includes(rule));
  await assertReply({ reply: world.hook("Bash", { command: "git reset --hard" }) }, "allow");
  await page.getByText("Nobody is waiting").waitFor();
});
