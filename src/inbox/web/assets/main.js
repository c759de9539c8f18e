// Starts whichever page this is. Every page follows the feed, so that each shows the counts and the notices.

import { AgentList } from "./agents.js";
import { keepToken } from "./api.js";
import { tick } from "./clock.js";
import { follow } from "./feed.js";
import { bindGrants } from "./grants.js";
import { Inbox } from "./inbox.js";
import { bindKeys } from "./keys.js";
import { losses } from "./losses.js";
import { attention } from "./notify.js";
import { bindDiffs } from "./timeline.js";
import { bindUndo } from "./undo.js";

keepToken();
if (document.querySelector("#inbox")) {
  const inbox = new Inbox();
  bindKeys(inbox);
  follow([inbox, attention(), losses(() => inbox.card?.guard())]);
} else if (document.querySelector("#agents")) {
  const agents = new AgentList();
  follow([agents, attention(), losses(() => agents.guard())]);
} else {
  bindGrants();
  bindDiffs();
  follow([attention(), losses(() => {})]);
}
bindUndo();

tick();
setInterval(() => document.hidden || tick(), 1000);
