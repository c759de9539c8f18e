// Calls to the daemon. None of them throws: a failure is a reply with a sentence for the person.
//
// Each call carries the token, because the cookie alone cannot change anything (see access.rs). Signing
// in puts the token in the URL's fragment, and from there it moves to this origin's storage.

const TIMEOUT_MS = 60_000;

/**
 * A request, as feed.rs renders it.
 * @typedef {object} Item
 * @property {string} id
 * @property {"approval" | "question" | "plan"} kind
 * @property {string} status
 * @property {boolean} pending
 * @property {string} digest
 * @property {string | null} supersedes
 * @property {string} outcome How it ended, in one line.
 * @property {string} title
 * @property {string} project
 * @property {string} group HTML
 * @property {string} row HTML
 * @property {string} card HTML
 */

/** @typedef {{ status: number, error?: string, html?: string, item?: Item }} Reply */
/** @typedef {{ decision: string, [field: string]: unknown }} Decision */

export function keepToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

export function credentials() {
  return { "holdpoint-token": localStorage.getItem("token") ?? "" };
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {number} timeoutMs
 * @returns {Promise<Reply>}
 */
export async function call(method, path, body, timeoutMs = TIMEOUT_MS) {
  try {
    const signal = AbortSignal.timeout(timeoutMs);
    const response = await fetch(path, {
      method,
      headers: credentials(),
      body: JSON.stringify(body),
      signal,
    });
    const reply = await response.json().catch(() => ({}));
    if (response.ok) return { ...reply, status: response.status };
    const error = reply.error ?? `the server answered with status ${response.status}`;
    return { status: response.status, error: `${error[0].toUpperCase()}${error.slice(1)}.` };
  } catch {
    return {
      status: 0,
      error: "Could not reach holdpoint. Run “holdpoint inbox” to start it, then try again.",
    };
  }
}

/** @param {string} id */
export function lookUp(id) {
  return call("GET", `/inbox/requests/${encodeURIComponent(id)}`);
}

/**
 * @param {Item} item The request as the person saw it.
 * @param {Decision} decision
 */
export function decide({ id, digest }, decision) {
  return call("POST", `/inbox/requests/${encodeURIComponent(id)}/decision`, { ...decision, digest });
}

/**
 * Adds the rule that the person saw to their config, and approves the request.
 * @param {Item} item
 * @param {string} rule
 * @param {string} note
 */
export async function stopAsking({ id }, rule, note) {
  const reply = await call("POST", `/v1/requests/${encodeURIComponent(id)}/stop-asking`, { rule, note });
  return reply.error ? reply : lookUp(id);
}

/**
 * A message is the reason for a denial, and a note with anything else.
 * @param {string} decision
 * @param {string} message
 * @returns {Decision}
 */
export function withMessage(decision, message) {
  return { decision, [decision === "deny" ? "reason" : "note"]: message };
}
