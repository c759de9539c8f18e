// Starts whichever page this is. Every page follows the feed, so that each shows the count and the notices.

import { tick } from "./clock.js";
import { follow } from "./feed.js";
import { Inbox } from "./inbox.js";
import { bindKeys } from "./keys.js";
import { losses } from "./losses.js";
import { attention } from "./notify.js";
import { bindRecords } from "./records.js";
import { bindDiffs } from "./timeline.js";
import { bindUndo } from "./undo.js";

if (document.querySelector("#inbox")) {
  const inbox = new Inbox();
  bindKeys(inbox);
  follow([inbox, attention(), losses(() => inbox.card?.settle())]);
} else {
  bindRecords();
  bindDiffs();
  follow([attention(), losses(() => {})]);
}
bindUndo();

tick();
setInterval(() => document.hidden || tick(), 1000);
