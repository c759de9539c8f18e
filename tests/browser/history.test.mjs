// The History and Grants pages.

import assert from "node:assert/strict";

import { test } from "./harness.mjs";
import { PHONE, button, follow, visit } from "./world.mjs";

const titles = (page) => page.locator(".entry .title").allTextContents();

/** Replaces the log with copies of a real line, each with some fields changed. */
async function writeLog(world, changes) {
  await world.run("deny", (await world.bash("git reset --hard")).id);
  const [real] = await world.json("log");
  const lines = changes.map((fields, n) =>
    JSON.stringify({ ...real, id: `id${n}`, title: `${n}`, ...fields }),
  );
  world.write(".holdpoint/audit.jsonl", `${lines.join("\n")}\n`);
}

test("projects with one folder name are told apart in History and Grants", async (world) => {
  for (const project of ["work/app", "old/app"]) {
    world.project(project);
    await world.run("approve", (await world.bash("rm -r notes", { project })).id, "--scope", "project");
  }
  const page = await world.open();
  await visit(page, "/history");
  await page.getByLabel("Project").selectOption({ label: "work/app" });
  await follow(page, button(page, "Filter"));
  assert.match((await page.locator(".entry .meta").allInnerTexts()).join("|"), /^[^|]*work\/app[^|]*$/);
  await visit(page, "/grants");
  await page.getByRole("button", { name: /Revoke .* old\/app/ }).click();
  await page.getByText("Revoked.").waitFor();
  await page.reload();
  assert.match(await page.locator(".sheet").innerText(), /work\/app/);
});

test("the last hour has an old call that was denied just now, and has it first", async (world) => {
  const ago = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
  await writeLog(world, [
    { at: ago(180) },
    { at: ago(170), updated_at: ago(169) },
    { at: ago(9), updated_at: ago(8) },
  ]);
  const page = await world.open();
  await visit(page, "/history?since=1h");
  assert.deepEqual(await titles(page), ["0", "2"]);
});

test("a filter starts at the first page, and paging keeps the filters that were applied", async (world) => {
  await writeLog(
    world,
    Array.from({ length: 110 }, (_, n) => ({ outcome: n < 55 ? "approved" : "denied" })),
  );
  const page = await world.open(PHONE);
  await visit(page, "/history?page=abc");
  await page.getByLabel("Outcome").selectOption("approved");
  await follow(page, button(page, "Older"));
  assert.equal((await titles(page))[0], "59");

  await page.getByLabel("Outcome").selectOption("approved");
  await follow(page, button(page, "Filter"));
  assert.equal((await titles(page))[0], "54");
  const first = await page.locator(".entry").first().boundingBox();
  assert.ok(first.y + first.height < PHONE.viewport.height);
  await visit(page, "/history?outcome=approved&page=99");
  assert.deepEqual(await titles(page), ["4", "3", "2", "1", "0"]);
});
