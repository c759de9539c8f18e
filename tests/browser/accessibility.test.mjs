// axe-core on every state, at both widths, light and dark.

import assert from "node:assert/strict";

import axe from "axe-core";

import { test } from "./harness.mjs";
import { tour } from "./tour.mjs";
import { DESKTOP, PHONE } from "./world.mjs";

for (const device of [DESKTOP, PHONE]) {
  test(`every state is accessible at ${device.viewport.width} px`, async (world) => {
    const found = [];
    await tour(world, device, async (page, state) => {
      await page.evaluate(axe.source);
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(() =>
          window.axe.run({ preload: false, resultTypes: ["violations"] }),
        );
        for (const { id, impact, nodes } of violations) {
          if (["serious", "critical"].includes(impact))
            found.push(`${state}, ${colorScheme}: ${id} at ${nodes[0].target}`);
        }
      }
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      if (width > device.viewport.width) found.push(`${state} scrolls sideways`);
    });
    assert.deepEqual(found, []);
  });
}
