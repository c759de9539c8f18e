// Takes a page through every state of the inbox, and calls `look` with the name of each.

import fs from "node:fs";

import { PLAN, QUESTIONS, reviewer } from "./samples.mjs";
import { button, connection, ready, row } from "./world.mjs";

export async function tour(world, device, look) {
  const advise = await reviewer(world);
  const page = await world.open(device);
  const visit = (path) => page.goto(new URL(path, page.url()).href);
  const toList = async () =>
    (await button(page, "All requests").isVisible()) && button(page, "All requests").click();
  const show = async ({ id }) => {
    await toList();
    await row(page, id).click();
    await ready(page, id);
  };

  for (const path of ["history", "grants", "missing"]) {
    await visit(path);
    await look(page, `${path}-empty`);
  }
  await visit("/");
  await page.getByText("Nobody is waiting").waitFor();
  await look(page, "empty");

  world.project("billing");
  world.write("billing/.holdpoint.toml", 'mode = "strict"\nprograms = ["make"]\nwindow = "3m"\n');
  const [second, billing] = [{ session_id: "b83d07e5" }, { project: "billing", session_id: "91ce44ab" }];
  const reset = await world.bash("git fetch origin && git reset --hard && rm -rf notes && cargo test");
  await advise({
    decision: "deny",
    risk: "high",
    drifted: true,
    reason: "The task was to fix one test, which needs none of this work discarded.",
  });
  const push = await world.bash("git push --force origin main");
  const asked = await world.park("AskUserQuestion", QUESTIONS, second);
  const plan = await world.park("ExitPlanMode", PLAN, billing);
  const edit = await world.park(
    "Edit",
    { file_path: `${world.home}/billing/.holdpoint.toml`, old_string: "strict", new_string: "off" },
    billing,
  );
  await row(page, edit.id).waitFor({ state: "attached" });
  await page.locator(".review").waitFor();
  await ready(page, reset.id);
  await look(page, "approval");
  await button(page, "Edit").click();
  await look(page, "editing");
  await button(page, "Cancel edit").click();
  await show(push);
  await look(page, "no-undo");
  await show(asked);
  await page.getByLabel("Docs").check();
  await button(page, "Send").click();
  await look(page, "question");
  await show(plan);
  await look(page, "plan");
  await show(edit);
  await look(page, "diff");
  await world.run("deny", edit.id, "--reason", "Leave the guard on");
  await button(page, "Continue").waitFor();
  await look(page, "decided-elsewhere");
  await toList();
  await button(page, "Approve all").click();
  await look(page, "bulk");
  await button(page, "Cancel").click();
  await page.keyboard.press("?");
  await look(page, "keys");
  await button(page, "Close").click();

  await page.route("**/inbox/events*", (route) => route.abort());
  await world.run("daemon", "stop");
  await connection(page, "lost");
  await look(page, "offline");
  await page.unroute("**/inbox/events*");
  await world.run("approve", reset.id, "--scope", "project", "--for", "2h");
  await world.run("grants", "add", "--program", "cargo test", "--scope", "always");
  await world.run("release", plan.id);
  await reset.reply;
  fs.rmSync(`${world.home}/shop/notes`, { recursive: true });
  for (const path of ["history", "grants"]) {
    await visit(path);
    await connection(page, "live");
    await look(page, path);
  }
  await page.context().clearCookies();
  await visit("/");
  await look(page, "signed-out");
}
