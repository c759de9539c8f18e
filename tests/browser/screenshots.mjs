// Usage: node tests/browser/screenshots.mjs FOLDER
// Saves every state at both widths, light and dark. docs/inbox.png is desktop-light-approval.png.

import { tour } from "./tour.mjs";
import { DESKTOP, PHONE, World, launch } from "./world.mjs";

const folder = process.argv[2] ?? "target/screenshots";
const browser = await launch();
for (const [name, device] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
  const world = new World(browser);
  try {
    await tour(world, device, async (page, state) => {
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: `${folder}/${name}-${colorScheme}-${state}.png`, caret: "initial" });
      }
    });
  } finally {
    await world.close();
  }
}
await browser.close();
