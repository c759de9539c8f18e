// pi's part. pi has no permission prompts, so the dialog for a held call is ours. It races the inbox.

/* global Session, lines */

import { homedir } from "node:os";
import { fileURLToPath } from "node:url";

/** @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */

const DENIED = "The user denied this call. Do not try to get the same result another way.";

/** @param {ExtensionAPI} pi */
export default function holdpoint(pi) {
  /** @type {Session | undefined} */
  let current;
  /** @type {{ last_message?: string, error?: string }} */
  let lastWords = {};

  /** @param {ExtensionContext} context */
  const sessionOf = ({ sessionManager, cwd, hasUI, ui }) =>
    (current ??= new Session({
      host: "pi",
      facts: { session: sessionManager.getSessionId(), cwd, can_ask: hasUI, headless: !hasUI },
      show: (text) => (hasUI ? ui.notify(text, "warning") : console.error(text)),
      prompt: (text) => pi.sendUserMessage(text, { deliverAs: "followUp" }),
    }));

  pi.on("session_start", (_, context) => void sessionOf(context));

  pi.on("before_agent_start", async (event, context) => {
    lastWords = {};
    const content = await sessionOf(context).startTurn("prompt" in event ? event.prompt : "");
    return content ? { message: hidden(content) } : undefined;
  });

  pi.on("tool_call", async ({ toolCallId: id, toolName: tool, input }, context) => {
    const session = sessionOf(context);
    const call = { id, tool, ...action(tool, input) };
    session.openCall({ call });
    let reply = await session.decide("call", id, context.signal);
    if (reply.decision === "ask") reply = await ask(session, call, lines(reply.reason), context);
    if (reply.decision === "edit") Object.assign(input, { command: reply.command });
    if (["pass", "allow", "edit"].includes(reply.decision)) return undefined;
    const forModel = await session.endCall(id, context.signal?.aborted ? "unknown" : "refused");
    return { block: true, reason: lines(reply.reason, forModel), terminate: reply.decision === "stop" };
  });

  pi.on("tool_result", async ({ toolCallId, content, structuredContent }, context) => {
    const text = await sessionOf(context).endCall(toolCallId, "ran");
    return text ? { content: [...content, { type: "text", text }], structuredContent } : undefined;
  });

  // A call that is still open by now has no result: another extension blocked it, or the turn was interrupted.
  pi.on("tool_execution_end", async ({ toolCallId }, context) => {
    const text = await sessionOf(context).endCall(toolCallId, "unknown");
    if (text) pi.sendMessage(hidden(text));
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const said = lines(...message.content.map((part) => (part.type === "text" ? part.text : undefined)));
    const hasFailed = message.stopReason === "error";
    lastWords = hasFailed ? { last_message: message.errorMessage, error: "api_error" } : { last_message: said };
  });

  pi.on("agent_settled", ({ aborted }, context) => sessionOf(context).endTurn({ ...lastWords, interrupted: aborted }));

  pi.on("session_shutdown", async () => {
    await current?.end();
    current = undefined;
  });
}

/**
 * Asks in the terminal and in the inbox at once. The first answer wins.
 * @param {Session} session
 * @param {Call} call
 * @param {string} reason
 * @param {ExtensionContext} context
 * @returns {Promise<Reply>}
 */
async function ask(session, { id, tool, input }, reason, context) {
  const answered = new AbortController();
  const signal = AbortSignal.any([answered.signal, context.signal ?? answered.signal]);
  // As JSON, the agent's text cannot move the cursor or pass for ours.
  const title = `Run ${tool} ${JSON.stringify(input.command ?? input.path ?? input)}?`;
  /** @type {Promise<Reply>} */
  const inTerminal = context.ui
    .confirm(title, reason, { signal })
    .then((yes) => (yes ? { decision: "allow" } : { decision: "deny", reason: DENIED }));
  const inInbox = session
    .decide("dialog", id, signal)
    .then((reply) => (reply.decision === "pass" ? inTerminal : reply));
  return Promise.race([inTerminal, inInbox]).finally(() => answered.abort());
}

/**
 * What one of pi's tools does.
 * @param {string} tool
 * @param {Record<string, any>} input
 * @returns {Action}
 */
function action(tool, input) {
  const path = () => expanded(input.path);
  switch (tool) {
    case "bash":
      return { kind: "shell", input: { command: input.command } };
    case "powershell":
      return { kind: "powershell", input: { command: input.command } };
    case "read":
      return { kind: "read", input: { path: path() } };
    case "grep":
      return { kind: "search", input: { path: path(), glob: input.glob } };
    case "find":
    case "ls":
      return { kind: "search", input: { path: path(), glob: input.pattern, names_only: true } };
    case "write":
      return { kind: "write", input: { path: path(), content: input.content } };
    case "edit": {
      /** @type {{ oldText: string, newText: string }[]} */
      const edits = input.edits;
      return { kind: "edit", input: { path: path(), edits: edits.map((e) => ({ old: e.oldText, new: e.newText })) } };
    }
    // A script's own calls come one by one.
    case "codemode":
    case "tool_search":
      return { kind: "internal", input };
    default: {
      const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
      return server ? { kind: "mcp", server, tool: name, input } : { kind: "other", input };
    }
  }
}

/**
 * A path as pi reads it.
 * @param {string | undefined} path
 */
function expanded(path) {
  return path?.startsWith("file://") ? fileURLToPath(path) : path?.replace(/^~(?=\/|$)/, homedir);
}

/**
 * A message that only the model sees.
 * @param {string} content
 */
function hidden(content) {
  return { customType: "holdpoint", content, display: false };
}
