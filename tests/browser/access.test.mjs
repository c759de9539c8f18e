// Signing in and out in a real browser. The test `inbox::web` covers each route.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";

import { assertReply, test } from "./harness.mjs";
import { button, connection, visit } from "./world.mjs";

test("what a development server is sent cannot decide a request", async (world, context) => {
  const held = await world.bash("rm -r notes");
  const page = await world.open();
  const inbox = page.url();
  assert.equal(new URL(inbox).hash, "");
  const server = http.createServer((_, response) => response.end("hello")).listen(0, "127.0.0.1");
  context.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const visited = once(server, "request");
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const [{ headers }] = await visited;
  assert.match(headers.cookie, /^holdpoint-/);
  assert.equal(await page.evaluate(() => localStorage.length), 0);

  const attempt = { method: "POST", headers: { cookie: headers.cookie }, body: '{"decision": "approve"}' };
  assert.equal((await fetch(`${inbox}v1/requests/${held.id}/decision`, attempt)).status, 401);
  await page.goto(inbox);
  await button(page, "Deny").click();
  await assertReply(held, "deny");
});

test("signing out ends an open page, and its bookmark works after the next sign-in", async (world) => {
  const page = await world.open();
  const bookmark = page.url();
  await world.run("inbox", "--sign-out");
  await connection(page, "signed-out");
  await page.reload();
  await page.getByText("Sign in from your terminal").waitFor();
  await page.goto(await world.run("inbox", "--print"));
  await connection(page, "live");
  assert.equal(page.url(), bookmark);
});

test("a browser with the cookie but not the token is told to sign in again", async (world) => {
  const page = await world.open();
  await page.evaluate(() => localStorage.clear());
  await visit(page, "/");
  await page.getByText("Sign in again from your terminal").waitFor();
});
