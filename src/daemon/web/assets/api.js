// Calls to the daemon. None of them throws: a failure is a reply with a sentence for the person.

const PATIENCE_MS = 60_000;

/** @typedef {{ status: number, error?: string, html?: string, delivery?: string | null }} Reply */
/** @typedef {{ decision: string, digest?: string, [field: string]: unknown }} Decision */

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {number} timeoutMs
 * @returns {Promise<Reply>}
 */
export async function call(method, path, body, timeoutMs = PATIENCE_MS) {
  try {
    const signal = AbortSignal.timeout(timeoutMs);
    const response = await fetch(path, { method, body: JSON.stringify(body), signal });
    const reply = await response.json().catch(() => ({}));
    if (response.ok) return { ...reply, status: response.status };
    const error = reply.error ?? `the daemon answered with status ${response.status}`;
    return { status: response.status, error: error[0].toUpperCase() + error.slice(1) };
  } catch {
    return {
      status: 0,
      error: "The daemon did not answer. Run “holdpoint inbox” to start it, then try again.",
    };
  }
}

/**
 * @param {string} id
 * @param {Decision} decision
 */
export function decide(id, decision) {
  return call("POST", `/v1/requests/${encodeURIComponent(id)}/decision`, decision);
}

/**
 * A message is a reason when it goes with a denial, and a note when it goes with an approval.
 * @param {string} decision
 * @param {string} message
 * @returns {Decision}
 */
export function withMessage(decision, message) {
  return { decision, [decision === "deny" ? "reason" : "note"]: message };
}
