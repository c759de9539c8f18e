// Starts whichever page this is. Every page follows the feed, so that each shows the count.

import { tick } from "./clock.js";
import { follow } from "./feed.js";
import { Inbox } from "./inbox.js";
import { bindKeys } from "./keys.js";
import { attention } from "./notify.js";
import { bindRecords } from "./records.js";

if (document.querySelector("#inbox")) {
  const inbox = new Inbox();
  bindKeys(inbox);
  follow([inbox, attention()]);
} else {
  bindRecords();
  follow([attention()]);
}

tick();
setInterval(() => document.hidden || tick(), 1000);
