// The Timeline, undo, and the notices of lost work. What is removed is in each test's own scratch project.

import assert from "node:assert/strict";
import fs from "node:fs";

import { test } from "./harness.mjs";
import { PHONE, button, follow, ready, visit } from "./world.mjs";

const lines = (count, what) => Array.from({ length: count }, (_, n) => `${what} ${n}\n`).join("");
const file = (page, name) => page.locator(".files li", { hasText: name });
const calls = (page) => page.locator(".change h2").allTextContents();

test("a loss shows at once above a request, and its Undo brings the files back", async (world) => {
  const held = await world.bash("git push --force origin main", { session_id: "other" });
  const page = await world.open();
  await ready(page, held.id);
  await page.getByRole("textbox").fill("half a thought");
  await world.accident("./tidy", () => world.remove("shop/notes"));
  assert.match(await page.locator(".loss").innerText(), /Work was lost in shop.*notes\/ideas\.md/s);
  assert.match(await page.title(), /^⚠ \(1\)/);
  await button(page, "Undo").click();
  await page.getByRole("dialog", { name: "Restored 2 files." }).waitFor();
  assert.equal(world.read("shop/notes/todo.md"), "- ship\n");
  await button(page, "Close").click();
  await page.locator("#losses").waitFor({ state: "hidden" });
  assert.equal(await page.getByRole("textbox").inputValue(), "half a thought");
});

test("notices wait for an inbox, and go when dismissed or undone elsewhere", async (world) => {
  const ids = [];
  for (const name of ["a", "b", "c", "d"]) {
    world.write(`shop/${name}.md`, `my ${name}\n`);
    ids.push(await world.accident(`./${name}`, () => world.remove(`shop/${name}.md`)));
  }
  const page = await world.open(PHONE);
  const notice = (id) => page.locator(`.loss[data-id="${id}"]`);
  await page.getByText("4 notices").waitFor();
  await world.run("undo", ids[3]);
  await notice(ids[3]).waitFor({ state: "detached" });
  await button(notice(ids[2]), "Dismiss").tap();
  await page.getByText("2 notices").waitFor();
  await button(page, "Dismiss all").tap();
  await page.locator("#losses").waitFor({ state: "hidden" });
  assert.equal(await world.run("pending"), "Nothing is waiting.");
  assert.ok(!fs.existsSync(`${world.home}/shop/a.md`));
});

test("on a phone, a notice leads to the diff, and one file is restored alone", async (world) => {
  const page = await world.open(PHONE);
  await world.accident("./tidy", () => world.remove("shop/notes"));
  await follow(page, page.getByRole("link", { name: "See changes" }));
  assert.equal(await page.locator(".diff").count(), 0);
  await file(page, "todo.md").locator("summary").tap();
  assert.equal(await page.locator(".diff .removed").textContent(), "-- ship");
  await button(page, "Restore this file").tap();
  await page.getByRole("dialog", { name: "Restored 1 file." }).waitFor();
  assert.deepEqual(fs.readdirSync(`${world.home}/shop/notes`), ["todo.md"]);
});

test("force replaces only the files that were shown, and never on a second Enter", async (world) => {
  world.write("shop/long.txt", lines(30, "line"));
  const id = await world.accident("./tidy", () => {
    world.remove("shop/notes");
    world.write("shop/long.txt", lines(30, "line").replace("line 1\n", "the call's\n"));
  });
  world.write("shop/notes/todo.md", "newer work\n");
  world.write("shop/long.txt", `${world.read("shop/long.txt")}later\n`);
  const page = await world.open();
  await visit(page, `/timeline/${id}`);
  await button(page, "Undo").press("Enter");
  const force = button(page, "Overwrite later changes in 1 file");
  await force.and(page.locator(":not([aria-disabled])")).waitFor();
  assert.match(await page.locator(".left-alone").innerText(), /^notes\/todo\.md\s+It has later work/);
  let sent = 0;
  page.on("request", (request) => (sent += request.method() === "POST"));
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");

  // This now conflicts too, but the person has not been told so.
  world.write("shop/notes/ideas.md", "newest work\n");
  await force.click();
  await page.getByRole("dialog", { name: "Restored 1 file." }).waitFor();
  assert.equal(sent, 1);
  assert.equal(world.read("shop/notes/todo.md"), "- ship\n");
  assert.equal(world.read("shop/notes/ideas.md"), "newest work\n");
  assert.equal(world.read("shop/long.txt"), `${lines(30, "line")}later\n`);
  await follow(page, button(page, "Close"));
  await page.getByText("Undone", { exact: true }).waitFor();

  await visit(page, "/timeline");
  await button(page, "Redo").first().click();
  await page.getByRole("dialog").waitFor();
  assert.equal(world.read("shop/notes/todo.md"), "newer work\n");
});

test("an undo that fails says why until it is closed", async (world) => {
  await world.accident("./tidy", () => world.remove("shop/notes"));
  const page = await world.open();
  await page.route("**/inbox/undo/*", (route) => route.abort());
  await button(page, "Undo").click();
  await page.getByRole("dialog").getByText("Could not reach holdpoint.").waitFor();
});

test("entries come newest first, in pages, and by project, session and path", async (world) => {
  world.project("billing");
  const other = { project: "billing", session_id: "91ce44ab" };
  await world.accident("./bill", () => world.write("billing/a.txt", "a\n"), other);
  for (let n = 0; n < 31; n++)
    await world.accident(`./step ${n}`, () => world.write(`shop/out/${n}`, `${n}\n`));
  const page = await world.open();
  await follow(page, page.getByRole("link", { name: "Timeline" }));
  assert.deepEqual([(await calls(page)).length, (await calls(page))[0]], [30, "./step 30"]);
  await follow(page, button(page, "Older"));
  assert.deepEqual(await calls(page), ["./step 0", "./bill"]);

  const filter = async (project, session, path) => {
    await page.getByLabel("Project").selectOption({ label: project });
    await page.getByLabel("Session").fill(session);
    await page.getByLabel("File or folder").fill(path);
    await follow(page, button(page, "Filter"));
    return calls(page);
  };
  assert.deepEqual(await filter("billing", "", ""), ["./bill"]);
  assert.deepEqual(await filter("All", "91ce", ""), ["./bill"]);
  assert.deepEqual(await filter("shop", "", "out/7"), ["./step 7"]);
  assert.deepEqual(await filter("All", "", "out/7"), []);
  await page.getByText("Choose a project for that path").waitFor();
});

test("a huge entry is shown in parts, with what was lost first", async (world) => {
  world.write("shop/work.txt", lines(3000, "mine"));
  await world.accident("./generate", () => {
    for (let n = 0; n < 250; n++) world.write(`shop/api/${n}.ts`, `export const n = ${n};\n`);
    world.remove("shop/work.txt");
  });
  const page = await world.open();
  await visit(page, "/timeline");
  assert.equal(await page.locator(".files li").count(), 5);
  await follow(page, page.getByRole("link", { name: "All 251 files" }));
  assert.equal(await page.locator(".files li").count(), 200);
  await page.locator(".files summary").first().click();
  await page.getByText("This is cut short.").waitFor();
  assert.equal(await page.locator(".diff div").count(), 1000);
  await follow(page, page.getByRole("link", { name: "Next" }));
  assert.equal(await page.locator(".files li").count(), 51);
});

test("in History, only a call that changed something and is not undone has an Undo", async (world) => {
  const denied = await world.bash("git reset --hard");
  await world.run("deny", denied.id);
  const removed = await world.bash("rm -r notes");
  await world.run("approve", removed.id);
  await removed.reply;
  world.remove("shop/notes");
  const page = await world.open();
  await visit(page, "/history");
  assert.equal(await button(page, "Undo").count(), 1);
  await button(page.locator(".entry", { hasText: "rm -r notes" }), "Undo").click();
  await follow(page, button(page, "Close"));
  assert.equal(world.read("shop/notes/todo.md"), "- ship\n");
  await page.getByRole("link", { name: "2 deleted, undone" }).waitFor();
  assert.equal(await button(page, "Undo").count(), 0);
});
