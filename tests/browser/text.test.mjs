// Whatever an agent wrote is shown whole, and stays text.

import assert from "node:assert/strict";
import fs from "node:fs";

import { assertReply, test } from "./harness.mjs";
import { PHONE, button, follow, row, visit } from "./world.mjs";

const MARKUP = `"'><img src=x onerror=alert(1)><x-agent>\u202e`;
const SHOWN = MARKUP.replace("\u202e", "<U+202E>");

async function assertText(page, within = "main") {
  assert.equal(await page.locator("x-agent, img, [onerror], body script, a[href^=javascript]").count(), 0);
  const text = await page.locator(within).innerText();
  assert.ok(text.includes(SHOWN), text);
  assert.ok(!text.includes("\u202e"), text);
}

test("markup in every field stays text, on every page", async (world) => {
  const origin = { project: MARKUP, session_id: `<x-agent>${MARKUP}`, agent_id: MARKUP };
  world.project(MARKUP);
  world.write(`${MARKUP}/${MARKUP}`, MARKUP);
  const option = { label: `${MARKUP}\r`, description: MARKUP, preview: MARKUP };
  const question = {
    question: `${MARKUP}\r\n`,
    header: MARKUP,
    multiSelect: true,
    options: [option, { label: "b", description: "" }],
  };
  const quoted = `'${MARKUP.replaceAll("'", "'\\''")}'`;
  const [removal, asked, ...rest] = [
    await world.bash(`rm ${quoted} # </textarea>${MARKUP}`, origin),
    await world.park("AskUserQuestion", { questions: [question] }, origin),
    await world.park(
      "ExitPlanMode",
      { plan: `# ${MARKUP}\n\n<script>alert(1)</script>\n\n![a](x) [b](javascript:alert(1)) \`${MARKUP}\`` },
      origin,
    ),
    await world.park(
      "Write",
      { file_path: `${world.home}/${MARKUP}/.holdpoint.toml`, content: MARKUP },
      origin,
    ),
    await world.park(`mcp__${MARKUP}__delete_database`, { [MARKUP]: MARKUP }, origin),
  ];
  const page = await world.open();
  for (const { id } of [removal, ...rest, asked]) {
    await row(page, id).click();
    await assertText(page);
  }

  await page.getByRole("checkbox").first().check();
  await button(page, "Answer").click();
  assert.deepEqual(Object.keys((await assertReply(asked, "allow")).updatedInput.answers), [
    question.question,
  ]);
  await world.run("approve", removal.id, "--scope", "project", "--note", MARKUP);
  await removal.reply;
  fs.rmSync(`${world.home}/${MARKUP}/${MARKUP}`);
  for (const path of ["/history", "/grants", `/requests/${removal.id}`]) {
    await visit(page, path);
    await page.locator(".sheet, .card").first().waitFor();
    await assertText(page);
  }
});

test("markup in a lost file's name and text stays text, and the file is still restored", async (world) => {
  const name = `${MARKUP}/${MARKUP} &path=#?%41\r\n`;
  world.project(MARKUP);
  world.write(name, `${MARKUP}\n`);
  const origin = { project: MARKUP, session_id: `<x-agent>${MARKUP}` };
  await world.accident("./tidy # `<x-agent>", () => world.remove(name), origin);
  world.write(name, "newer work\n");
  const page = await world.open();
  await page.locator(".loss").waitFor();
  await assertText(page, "#losses");
  await visit(page, `/timeline?${new URLSearchParams({ path: MARKUP, session: MARKUP })}`);
  await assertText(page, "#losses:not([hidden])");
  await follow(page, page.getByRole("link", { name: "See changes" }));
  await page.locator(".files summary").click();
  await page.locator(".diff").waitFor();
  await assertText(page, ".files summary");
  await assertText(page, ".diff");
  await button(page, "Restore this file").click();
  await page.getByText("Not restored").waitFor();
  await assertText(page, "#undo");
  await button(page, "Overwrite later changes in 1 file").click();
  await page.getByText("Restored 1 file.").waitFor();
  assert.equal(world.read(name), `${MARKUP}\n`);
  await visit(page, "/timeline");
  await assertText(page);
});

test("a command of 10,000 characters can be read whole on a phone", async (world) => {
  const command = `echo ${"x".repeat(10_000)} && rm -rf notes`;
  const held = await world.bash(command);
  const page = await world.open(PHONE);
  assert.equal(await page.locator(".command").innerText(), command);
  assert.ok(await page.locator("#pane").evaluate((pane) => pane.scrollWidth <= pane.clientWidth));
  await button(page, "Approve").tap();
  await assertReply(held, "allow");
});

test("a long name in the list's heading is shown to its end", async (world) => {
  const branch = `feature/${"long-name-".repeat(8)}end`;
  world.project("store", branch);
  await world.bash("rm -rf notes", { project: "store" });
  const heading = (await world.open()).locator(".group h2 b");
  assert.ok((await heading.innerText()).includes(branch));
  assert.ok(await heading.evaluate((name) => name.scrollWidth <= name.clientWidth));
});
