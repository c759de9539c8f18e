// Whatever an agent wrote is shown whole, and stays text.

import assert from "node:assert/strict";
import fs from "node:fs";

import { assertReply, test } from "./harness.mjs";
import { PHONE, button, row } from "./world.mjs";

const MARKUP = `"'><img src=x onerror=alert(1)><x-agent>\u202e`;
const SHOWN = MARKUP.replace("\u202e", "<U+202E>");

async function assertText(page) {
  assert.equal(await page.locator("x-agent, img, [onerror], body script, a[href^=javascript]").count(), 0);
  const text = await page.locator("main").innerText();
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
  await button(page, "Send").click();
  assert.deepEqual(Object.keys((await assertReply(asked, "allow")).updatedInput.answers), [
    question.question,
  ]);
  await world.run("approve", removal.id, "--scope", "project", "--note", MARKUP);
  await removal.reply;
  fs.rmSync(`${world.home}/${MARKUP}/${MARKUP}`);
  for (const path of ["/history", "/grants", `/requests/${removal.id}`]) {
    await page.goto(new URL(path, page.url()).href);
    await page.locator(".sheet, .card").first().waitFor();
    await assertText(page);
  }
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
