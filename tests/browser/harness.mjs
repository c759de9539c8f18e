// `test`, with a world of its own for each and one browser for the file.

import assert from "node:assert/strict";
import { after, test as nodeTest } from "node:test";

import { World, launch } from "./world.mjs";

const browser = await launch();
after(() => browser.close());

export function test(name, body) {
  nodeTest(name, { timeout: 600_000 }, async (context) => {
    const world = new World(browser);
    context.after(() => world.close());
    await body(world, context);
    assert.deepEqual(world.faults, []);
  });
}

export async function assertReply(parked, decision, reason) {
  const reply = await parked.reply;
  assert.equal(reply.permissionDecision, decision, JSON.stringify(reply));
  if (reason) assert.match(reply.permissionDecisionReason, reason);
  return reply;
}
