// Getting the person's attention: the count in the title and the icon, and notifications if wanted.

import { announce, one, toast } from "./dom.js";

/** @import { Item } from "./api.js" */
/** @import { Listener, Loss, Waiting } from "./feed.js" */

/** @returns {Listener} */
export function attention() {
  const title = document.title;
  const isWanted = offerNotifications();
  /** @type {Map<string, Notification>} */
  const raised = new Map();
  /** @type {Waiting} */
  let waiting = new Map();

  /** The notices of lost work, once the feed has told of them. @type {Loss[] | undefined} */
  let lost;

  /** @param {number} count */
  function show(count) {
    document.title = `${lost?.length ? "⚠ " : ""}${count ? `(${count}) ` : ""}${title}`;
    Object.assign(one("#count"), { textContent: String(count), hidden: !count });
    const [link, icon] = [one("link[rel=icon]"), `/inbox/assets/${count ? "waiting" : "idle"}.svg`];
    if (link.getAttribute("href") !== icon) link.setAttribute("href", icon);
  }

  /** @param {Item} item */
  function raise(item) {
    const notification = new Notification(`${item.project} is waiting`, { body: item.title, tag: item.id });
    notification.addEventListener("click", () => {
      window.focus();
      // The inbox page opens the request in place, which keeps what has been typed.
      const unhandled = dispatchEvent(new CustomEvent("open-request", { detail: item.id, cancelable: true }));
      if (unhandled) location.assign(`/requests/${item.id}`);
    });
    raised.set(item.id, notification);
  }

  return {
    reset(all) {
      waiting = all;
      show(waiting.size);
    },
    change(item, isNew) {
      show(waiting.size);
      if (isNew) {
        announce(`New ${item.kind} in ${item.project}: ${item.title}`);
        if (isWanted() && !document.hasFocus()) raise(item);
      } else if (!item.pending) {
        raised.get(item.id)?.close();
        raised.delete(item.id);
      }
    },
    losses(notices) {
      const isNew = (/** @type {Loss} */ { html }) => lost?.every((known) => known.html !== html);
      for (const loss of notices.filter(isNew)) {
        announce(`${loss.title}. ${loss.text}`);
        if (!isWanted() || document.hasFocus()) continue;
        const notification = new Notification(loss.title, { body: loss.text, tag: loss.id });
        notification.addEventListener("click", () => window.focus());
      }
      lost = notices;
      show(waiting.size);
    },
    agents({ needing }) {
      Object.assign(one("#needing"), { textContent: String(needing), hidden: !needing });
    },
    pause: () => show(0),
  };
}

/** Sets up the button, and returns a way to ask whether notifications are on. */
function offerNotifications() {
  // Android has the class, but lets only a service worker use it.
  if (!("Notification" in window) || navigator.userAgent.includes("Android")) return () => false;
  const button = one("#notify");
  const isOn = () => Notification.permission === "granted" && localStorage.getItem("notify") === "on";
  button.hidden = false;
  button.ariaPressed = String(isOn());
  button.addEventListener("click", async () => {
    const wanted = !isOn();
    const blocked = wanted && (await Notification.requestPermission()) !== "granted";
    localStorage.setItem("notify", wanted ? "on" : "off");
    button.ariaPressed = String(isOn());
    if (blocked) toast("Your browser blocks notifications. Allow them in this site's settings.");
    else
      toast(wanted ? "You will be notified while this tab is in the background." : "Notifications are off.");
  });
  return isOn;
}
