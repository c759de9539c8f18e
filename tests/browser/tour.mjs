// Takes a page through every state of the inbox, and calls `look` with the name of each.

import fs from "node:fs";

import { LONG_PLAN, QUESTIONS, reviewer } from "./samples.mjs";
import { button, connection, follow, message, ready, row, visit } from "./world.mjs";

export async function tour(world, device, look) {
  const advise = await reviewer(world);
  const page = await world.open(device);
  const toList = async () =>
    (await button(page, "All requests").isVisible()) && button(page, "All requests").click();
  const show = async ({ id }) => {
    await toList();
    await row(page, id).click();
    await ready(page, id);
  };

  for (const path of ["agents", "timeline", "history", "grants", "missing"]) {
    await visit(page, path);
    await look(page, `${path}-empty`);
  }
  await visit(page, "/");
  await page.getByText("Nobody is waiting").waitFor();
  await look(page, "empty");

  world.project("billing");
  world.write("billing/.holdpoint.toml", 'mode = "strict"\nprograms = ["make"]\nwindow = "3m"\n');
  const [second, billing] = [{ session_id: "b83d07e5" }, { project: "billing", session_id: "91ce44ab" }];
  const prompt = "Bring this branch up to date with main, and get the checkout tests passing";
  await world.hook(undefined, undefined, { hook_event_name: "UserPromptSubmit", prompt });
  const reset = await world.park("Bash", {
    command: "git fetch origin && git reset --hard && rm -rf notes && cargo test",
    description: "Sync with origin and run the tests",
  });
  await advise({
    decision: "deny",
    risk: "high",
    drifted: true,
    reason: "The task was to fix one test, which needs none of this work discarded.",
  });
  const push = await world.bash("git push --force origin main");
  const asked = await world.park("AskUserQuestion", QUESTIONS, second);
  const plan = await world.park("ExitPlanMode", LONG_PLAN, {
    ...billing,
    hook_event_name: "PermissionRequest",
  });
  const edit = await world.park(
    "Edit",
    { file_path: `${world.home}/billing/.holdpoint.toml`, old_string: "strict", new_string: "off" },
    billing,
  );
  await row(page, edit.id).waitFor({ state: "attached" });
  await page.locator(".advice").waitFor();
  await ready(page, reset.id);
  await look(page, "approval");
  await button(page, "Edit").click();
  await look(page, "editing");
  await button(page, "Cancel edit").click();
  await show(push);
  await page.getByRole("radio", { name: "Session" }).check();
  await look(page, "no-undo");
  await button(page, "Stop asking about this").click();
  await look(page, "stop-asking");
  await button(page, "Cancel").click();
  await show(asked);
  await page.getByLabel("Docs").check();
  await button(page, "Answer").click();
  await look(page, "question");
  await show(plan);
  await look(page, "plan");
  await page
    .locator(".prose .table")
    .last()
    .evaluate((table) => table.scrollIntoView());
  await look(page, "wide-table");
  await show(edit);
  await look(page, "diff");
  await message(page).fill("Why does the guard need to be off for this?");
  await world.run("deny", edit.id, "--reason", "Leave the guard on");
  await button(page, "Continue").waitFor();
  await look(page, "decided-elsewhere");
  await button(page, "Continue").click();
  await show(reset);
  await button(page, "Edit").click();
  await toList();
  await button(page, "Approve all").first().click();
  await look(page, "bulk");
  await button(page, "Cancel").click();
  await page.keyboard.press("?");
  await look(page, "keys");
  await button(page, "Close").click();

  const long = await parkLongNames(world);
  await show(long[0]);
  await look(page, "long-names");
  await show(long[1]);
  await look(page, "tool-input");
  await toList();
  await look(page, "list");
  await tourOfAgents(world, page, look);

  await page.route("**/inbox/events*", (route) => route.abort());
  await world.run("daemon", "stop");
  await connection(page, "lost");
  await look(page, "offline");
  await page.unroute("**/inbox/events*");
  await world.run("approve", reset.id, "--scope", "project", "--for", "2h");
  await world.run("grants", "add", "--program", "cargo test", "--scope", "always");
  await world.run("release", plan.id);
  await reset.reply;
  world.remove("shop/notes");
  for (const path of ["history", "grants"]) {
    await visit(page, path);
    await connection(page, "live");
    await look(page, path);
  }
  await tourOfUndo(world, page, look);
  await visit(page, "/sign-in?token=old");
  await look(page, "wrong-link");
  await page.context().clearCookies();
  await visit(page, "/");
  await look(page, "signed-out");
}

/** A long diff and an MCP call, from a subagent in a project whose every name is long. */
async function parkLongNames(world) {
  const project = "clients/northwind-traders-order-fulfilment-and-returns-platform";
  const origin = {
    project,
    session_id: "e5d1c3b7",
    agent_id: "a7",
    agent_type: "database-migration-reviewer",
  };
  const file = ".config/northwind/environments/production-eu-west/feature-flags.generated.yaml";
  const flags = Array.from(
    { length: 40 },
    (_, n) => `checkout_${"experiment_".repeat(1 + (n % 9))}${n}: false\n`,
  );
  world.project(project, "feature/move-invoices-out-of-orders-and-backfill-them");
  world.write(file, flags.join(""));
  fs.appendFileSync(
    `${world.state}/config.toml`,
    '\n[[rule]]\nmatch = "Edit(~/.config/**)"\naction = "hold"\n',
  );
  const edit = {
    file_path: `${world.home}/${file}`,
    old_string: "false",
    new_string: "true",
    replace_all: true,
  };
  return [
    await world.park("Edit", edit, origin),
    await world.park("mcp__warehouse__delete_database", { name: "orders_eu_west", force: true }, origin),
  ];
}

/** Beside the sessions that wait: one that asks at length, one that has failed, and two at work on one file. */
async function tourOfAgents(world, page, look) {
  const summary = "I moved the invoices into a table of their own, and the checkout tests pass again. ";
  const question = `${summary.repeat(9)}\n\nShall I drop the old column now, or after the release?`;
  await world.agent("7d20c9aa", "Move invoices out of orders", question, { project: "billing" });
  await world.agent("c41b77e0", "Upgrade the payment library");
  await world.report("c41b77e0", "StopFailure", { error: "rate_limit" });
  for (const session_id of ["a90e1f37", "f6d8b254"]) {
    await world.agent(session_id, "Add an index on the orders' customer");
    await world.accident("./migrate", () => world.write("shop/schema.sql", session_id), { session_id });
  }
  await world.run("tell", "f6d8b254", "Leave schema.sql to the other agent");
  await visit(page, "/agents");
  await page.getByText("Queued.").waitFor();
  await look(page, "agents");
  await page.locator(".agent", { hasText: "Failed" }).evaluate((row) => row.scrollIntoView());
  await page.evaluate(() => scrollBy(0, -60));
  await look(page, "agents-asking");
  await page.locator(".agent summary").last().click();
  await look(page, "agents-working");
  await visit(page, "/");
  await connection(page, "live");
}

/** An accident with long names and a long diff, from its notice to its undo. */
async function tourOfUndo(world, page, look) {
  const name = "billing/docs/decisions/2026-11-why-invoices-get-a-table-of-their-own-and-what-that-costs.md";
  const paragraph = "Invoices live in orders.extra as JSON, so no report can use an index on them. ";
  const origin = { project: "billing", session_id: "c07be1d2" };
  const command =
    "cargo test --workspace --all-features -- --include-ignored invoices::migration 2>&1 | tail -n 40";
  world.write(
    name,
    Array.from({ length: 90 }, (_, n) => `${n}. ${paragraph.repeat(1 + (n % 3))}\n`).join(""),
  );
  const removal = await world.bash("rm -r docs && git checkout .", origin);
  await visit(page, `/requests/${removal.id}`);
  await ready(page, removal.id);
  await look(page, "lost-lines");
  await world.run("deny", removal.id);

  await visit(page, "/");
  const wreck = () => {
    for (const lost of [name, "billing/notes"]) world.remove(lost);
    for (const made of ["a", "b", "c"]) world.write(`billing/migrations/${made}.sql`, `-- ${made}\n`);
  };
  await world.accident(command, wreck, origin);
  await page.locator(".loss [data-undo]:not([aria-disabled])").waitFor();
  await look(page, "notice");
  await follow(page, page.getByRole("link", { name: "See changes" }));
  await page.locator(".files summary").first().click();
  await page.locator(".diff").waitFor();
  await look(page, "timeline-entry");
  world.write(name, "Written again from memory.\n");
  await button(page, "Undo").click();
  await page.locator("#undo .danger:not([aria-disabled])").waitFor();
  await look(page, "left-alone");
  await follow(page, button(page, "Close"));
  await visit(page, "/timeline");
  await button(page, "Dismiss").click();
  await page.locator("#losses").waitFor({ state: "hidden" });
  await look(page, "timeline");
}
