// What the person has typed or picked in each request, and typed to each agent.
//
// A draft is saved in this browser on every change, so it survives a reload, another page, and the end of
// its request. It also moves on to a request that asks the same thing again.

/** @import { Item } from "./api.js" */

const PREFIX = "draft:";
const REPLY_PREFIX = "reply:";
const KEPT_MS = 7 * 86_400_000;

/**
 * @typedef {object} Draft
 * @property {Record<string, string>} fields The form's changed fields, by name.
 * @property {string[]} checked Its checked boxes, as "name=value".
 * @property {boolean} isEditing Whether the command's editor is open.
 * @property {string} digest That of its request.
 * @property {number} savedAt
 * @property {"open" | "sent" | "dismissed"} state
 * @property {string} text All that was typed.
 */

/**
 * @param {string} id
 * @returns {Draft | undefined}
 */
export function load(id) {
  return JSON.parse(localStorage.getItem(PREFIX + id) ?? "null") ?? undefined;
}

/**
 * @param {string} id
 * @param {Draft} draft
 */
function store(id, draft) {
  localStorage.setItem(PREFIX + id, JSON.stringify(draft));
}

/** @param {string} id */
export function forget(id) {
  localStorage.removeItem(PREFIX + id);
}

/** Newest first. */
function everyDraft() {
  const ids = Object.keys(localStorage).flatMap((key) =>
    key.startsWith(PREFIX) ? key.slice(PREFIX.length) : [],
  );
  return ids.map((id) => ({ id, .../** @type {Draft} */ (load(id)) })).sort((a, b) => b.savedAt - a.savedAt);
}

export function forgetOld() {
  for (const { id, savedAt } of everyDraft()) if (savedAt < Date.now() - KEPT_MS) forget(id);
  for (const [key, value] of Object.entries(localStorage)) {
    const isOld = key.startsWith(REPLY_PREFIX) && JSON.parse(value).savedAt < Date.now() - KEPT_MS;
    if (isOld) localStorage.removeItem(key);
  }
}

/**
 * @param {string} session
 * @returns {string}
 */
export function loadReply(session) {
  return JSON.parse(localStorage.getItem(REPLY_PREFIX + session) ?? "null")?.text ?? "";
}

/**
 * @param {string} session
 * @param {string} text
 */
export function saveReply(session, text) {
  if (text) localStorage.setItem(REPLY_PREFIX + session, JSON.stringify({ text, savedAt: Date.now() }));
  else localStorage.removeItem(REPLY_PREFIX + session);
}

/**
 * @param {string} id
 * @param {Draft["state"]} state
 */
export function mark(id, state) {
  const draft = load(id);
  if (draft) store(id, { ...draft, state });
}

/**
 * Marks a draft as sent, but for `rest`. Returns a function that takes that back.
 * @param {string} id
 * @param {string} rest The text that is not sent.
 */
export function markSent(id, rest = "") {
  const draft = load(id);
  if (draft) store(id, rest ? { ...draft, text: rest } : { ...draft, state: "sent" });
  return () => draft && store(id, { ...draft, state: "open" });
}

/**
 * What was typed for a request and has reached nobody.
 * @param {string} id
 */
export function unsentText(id) {
  const draft = load(id);
  return draft?.state === "open" ? draft.text : "";
}

/** The requests that have unsent text, the latest first. */
export function unsentIds() {
  return everyDraft().flatMap(({ id }) => (unsentText(id) ? id : []));
}

/**
 * @param {Item} item
 * @param {HTMLElement} card
 * @param {boolean} isEditing
 */
export function save({ id, digest }, card, isEditing) {
  const changed = controls(card).filter(
    (control) => !isBox(control) && control.value !== initialValue(control),
  );
  const typed = changed.filter((control) => control instanceof HTMLTextAreaElement && control.value.trim());
  store(id, {
    fields: Object.fromEntries(changed.map(({ name, value }) => [name, value])),
    checked: controls(card).flatMap((control) => (isBox(control) && control.checked ? boxKey(control) : [])),
    isEditing,
    digest,
    savedAt: Date.now(),
    state: "open",
    text: typed.map(({ value }) => value).join("\n\n"),
  });
}

/**
 * @param {Draft} draft
 * @param {HTMLElement} card
 */
export function restore({ fields, checked }, card) {
  for (const control of controls(card)) {
    if (isBox(control)) control.checked ||= checked.includes(boxKey(control));
    else control.value = fields[control.name] ?? control.value;
  }
}

/**
 * Gives a new request the draft of the one that it replaces or repeats, and returns that one's id.
 * @param {Item} item
 * @param {(id: string) => boolean} isPending
 */
export function inherit(item, isPending) {
  if (load(item.id)) return undefined;
  const old = everyDraft().find(({ id, digest, state }) =>
    item.supersedes ? id === item.supersedes : digest === item.digest && state !== "sent" && !isPending(id),
  );
  if (!old) return undefined;
  const common = { digest: item.digest, savedAt: Date.now(), state: /** @type {const} */ ("open") };
  // A scope was chosen for the old request only. The command of a replacement is the edit already.
  const checked = item.kind === "question" ? old.checked : [];
  const { message = "" } = old.fields;
  const replaced = item.supersedes ? { fields: { message }, text: message, isEditing: false } : {};
  store(item.id, { ...old, ...common, checked, ...replaced });
  forget(old.id);
  return old.id;
}

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** @param {HTMLElement} card */
function controls(card) {
  return /** @type {Control[]} */ ([...card.querySelectorAll(":is(input, textarea, select)[name]")]);
}

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & { type: "radio" | "checkbox" }}
 */
function isBox(control) {
  return control.type === "radio" || control.type === "checkbox";
}

/** @param {Control} box */
function boxKey({ name, value }) {
  return `${name}=${value}`;
}

/** @param {Control} control */
function initialValue(control) {
  return "defaultValue" in control ? control.defaultValue : undefined;
}
