// The Agents page, and an MCP server's form.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { test } from "./harness.mjs";
import { button, connection, eventually, follow, ready, visit } from "./world.mjs";

const TASK = "Add the orders table";

const agent = (page, session) => page.locator(".agent", { hasText: `claude ${session}` });
const box = (page, session) => page.getByRole("textbox", { name: `Message to claude ${session}` });
const order = async (page) => (await page.locator(".agent h2 span").allInnerTexts()).join();
const needing = (page, count) => page.locator("#needing", { hasText: String(count) }).waitFor();

async function openAgents(world) {
  const page = await world.open();
  await visit(page, "/agents");
  await connection(page, "live");
  return page;
}

test("those that need a person come first, are counted on every page, and their words stay text", async (world) => {
  const page = await openAgents(world);
  await page.getByText("No agent is running").waitFor();
  const markup = "<img src=x onerror=alert(1)> \u202e Shall I add tests?";
  await world.agent("asking", "Fix the <b>cart</b> page", markup);
  await world.agent("busy", TASK);
  const held = await world.bash("rm -r notes", { session_id: "held" });
  await eventually("the order", async () => (await order(page)) === "claude held,claude asking,claude busy");
  const asking = await agent(page, "asking").innerText();
  for (const part of ["shop (main)", "Asks a question", "<b>cart</b>", "<img src=x", "<U+202E>"])
    assert.ok(asking.includes(part), part);
  assert.equal(await page.locator(".agent img").count(), 0);

  await follow(page, page.getByRole("link", { name: "Open its request" }));
  await ready(page, held.id);
  await needing(page, 2);
  await visit(page, "/history");
  await needing(page, 2);
  await world.run("deny", held.id);
  await needing(page, 1);
});

test("changed files are listed, warn of an overlap, and lead to the timeline", async (world) => {
  const page = await openAgents(world);
  for (const session_id of ["one", "two"]) {
    await world.agent(session_id, TASK);
    await world.accident(`./${session_id}`, () => world.write("shop/a.sql", session_id), { session_id });
  }
  await agent(page, "one").getByText("a.sql was also changed by two").waitFor();
  await agent(page, "one").getByText("Changed 1 file").click();
  await world.accident("./one", () => world.write("shop/b.sql", "b"), { session_id: "one" });
  await agent(page, "one").getByText("b.sql").waitFor();
  await follow(page, button(agent(page, "two"), "See its timeline"));
  assert.match(await page.locator("main").innerText(), /\.\/two/);
  assert.doesNotMatch(await page.locator("main").innerText(), /\.\/one/);
});

test("a reply keeps its text and focus through updates, a reload and a failure, and arrives once", async (world) => {
  await world.agent("one", TASK);
  await world.agent("two", TASK);
  const page = await openAgents(world);
  await box(page, "one").pressSequentially("Use ");
  await world.report("one", "Stop", { last_assistant_message: "Which database?" });
  await eventually("the new order", async () => (await order(page)) === "claude one,claude two");
  await page.keyboard.type("SQL");
  await world.agent("one", "Carry on with it");
  await world.report("two", "Stop", { last_assistant_message: "Which port?" });
  await eventually("the old order", async () => (await order(page)) === "claude two,claude one");
  await page.keyboard.type("ite");
  await page.reload();
  assert.equal(await box(page, "one").inputValue(), "Use SQLite");

  await page.route("**/messages", (route) => route.abort(), { times: 1 });
  await box(page, "one").press("Control+Enter");
  await agent(page, "one").getByText("Could not reach holdpoint").waitFor();
  await button(agent(page, "one"), "Send").click();
  await agent(page, "one").getByText("Queued. It hears at its next call.").waitFor();
  await eventually("an empty box", async () => (await box(page, "one").inputValue()) === "");
  const { additionalContext } = await world.hook("Bash", { command: "ls" }, { session_id: "one" });
  assert.equal(additionalContext.split("Use SQLite").length, 2);
  await agent(page, "one").getByText("Delivered.").waitFor();
});

test("a session that ends keeps what was typed to it, and says why it cannot be sent", async (world) => {
  await world.agent("one", TASK);
  await world.agent("two", TASK);
  const page = await openAgents(world);
  await box(page, "one").fill("Too late");
  for (const session of ["one", "two"]) await world.report(session, "SessionEnd");
  await box(page, "two").waitFor({ state: "hidden" });
  await button(agent(page, "one"), "Send").click();
  await page.getByText("has ended, so the message was not sent").waitFor();
  assert.equal(await box(page, "one").inputValue(), "Too late");
});

test("Stop keeps the next call from running, and is offered only while there is something to stop", async (world) => {
  await world.agent("busy", TASK);
  await world.agent("done", TASK, "All done.");
  const page = await openAgents(world);
  await button(page, "Stop claude busy").click();
  await agent(page, "busy").getByText("Stopping").waitFor();
  assert.equal(await page.locator("[data-stop]").count(), 0);
  const call = (session_id) => world.hook("Bash", { command: "touch a" }, { session_id });
  assert.equal((await call("busy")).permissionDecision, "deny");
  assert.equal((await call("done")).permissionDecision, undefined);
});

test("a wrong answer to an MCP form shows why, and what was typed stays", async (world) => {
  const page = await world.open();
  const properties = {
    target: { type: "string", enum: ["staging", "production"] },
    replicas: { type: "integer", minimum: 1, maximum: 5 },
  };
  const form = await world.park(undefined, undefined, {
    hook_event_name: "Elicitation",
    ...{ mcp_server_name: "shop", message: "Where to?", mode: "form" },
    requested_schema: { type: "object", properties, required: ["target", "replicas"] },
  });
  await ready(page, form.id);
  const replicas = page.locator(".question").last().getByRole("textbox");
  await page.getByLabel("staging").check();
  await replicas.fill("9");
  await button(page, "Answer").click();
  await page.locator(".card .problem", { hasText: "at most 5" }).waitFor();
  assert.equal(await replicas.inputValue(), "9");
  await replicas.fill("2");
  await button(page, "Answer").click();
  assert.deepEqual((await form.reply).content, { target: "staging", replicas: 2 });
});

test("the real Claude Code is woken from the page, also after a cd", async (world) => {
  const inTests = (file) => fileURLToPath(new URL(`../${file}`, import.meta.url));
  const env = { ...world.env, TMUX_TMPDIR: world.home };
  const run = (program, ...args) => promisify(execFile)(program, args, { env });
  const calls = [{ name: "Bash", input: { command: "cd src" } }, { say: "The table is there." }];
  await world.run("install", "--host", "claude");
  const page = await openAgents(world);
  // It returns at once, with an exit code that says the script has not ended.
  const { stderr } = await run(
    ...["python3", inTests("drivers/drive_claude.py"), "--claude", inTests("node_modules/.bin/claude")],
    ...["--home", world.home, "--cwd", `${world.home}/shop`, "--env", `HOLDPOINT_HOME=${world.state}`],
    ...["--calls", JSON.stringify(calls), "--tmux", "claude", "--timeout", "0"],
    ...["--", "--allowedTools", "Bash"],
  ).catch((error) => error);
  try {
    assert.equal(stderr, "");
    for (const text of ["The table is there.", "Finished", "It wakes at once."])
      await page.getByText(text).waitFor();
    await page.getByRole("textbox").fill("Now feed the pelican");
    await button(page, "Send").click();
    const timesHeard = () => world.read("drive-results.json").split("feed the pelican").length - 1;
    assert.equal(await eventually("the model to hear", timesHeard), 1);
    await page.getByText("Delivered.").waitFor();
  } finally {
    await run("tmux", "-L", "claude", "kill-server");
  }
  await page.locator(".reply").waitFor({ state: "hidden" });
});
