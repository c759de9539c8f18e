// OpenCode's part. A plugin can refuse a call but cannot open a dialog for it, so the fallback is a deny. The
// dialogs that OpenCode opens by itself race the inbox.

/* global Session, lines */

import { randomUUID } from "node:crypto";
import { resolve } from "node:path";

/** Tools that touch only OpenCode's own state. The calls of a subagent or a script come one by one. */
const INTERNAL = new Set([
  ...["task", "execute", "skill", "todowrite", "question", "plan_exit", "lsp", "invalid"],
  ...["list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"],
]);

/**
 * What is used of OpenCode's API. Its published types lack today's events and routes for dialogs.
 * @typedef {(request?: { url?: string, path?: object, body?: object }) => Promise<{ data?: any }>} Route
 * @typedef {object} Client
 * @property {Record<"get" | "abort" | "promptAsync", Route>} session
 * @property {{ status: Route }} mcp
 * @property {{ showToast: Route }} tui
 * @property {{ post: Route }} _client
 * @typedef {{ tool: string, sessionID: string, callID: string }} ToolCall
 * @typedef {{ type: string, text?: string, synthetic?: boolean, metadata?: Record<string, unknown> }} Part
 * @typedef {{ id: string, agent: string, model: { providerID: string, modelID: string, variant?: string } }} Message
 */

/**
 * @typedef {object} Thread One of OpenCode's sessions. A subagent has its own, but shares its parent's `Session`.
 * @property {Session} session
 * @property {string} root The id of the main agent's thread.
 * @property {string} [subagent]
 * @property {Message} [prompted] Our own prompts keep this one's model and mode.
 * @property {Parameters<Session["endTurn"]>[0]} turn How the turn would end, if it ended now.
 *
 * @typedef {object} Dialog
 * @property {string} call The id of the call that it is about.
 * @property {boolean} isWholeCall Its answer ends that call, as no tool of OpenCode's will.
 * @property {AbortController} closed
 * @property {Outcome} [outcome] What to report, where OpenCode's own account would mislead.
 */

/** @param {{ client: Client, directory: string }} opencode */
export default async function holdpoint({ client, directory }) {
  // The terminal's plugins run in a worker, whose arguments are not the user's.
  const headless = process.argv.includes("run");
  /** @type {Map<string, Thread>} */
  const threads = new Map();
  /** @type {Map<string, Dialog>} */
  const dialogs = new Map();
  /** @type {Map<string, Outcome>} What a dialog made of a call that may yet fail. */
  const outcomes = new Map();

  /**
   * @param {string} id
   * @returns {Promise<Thread>}
   */
  async function threadOf(id) {
    const parentID = threads.has(id) ? undefined : (await client.session.get({ path: { id } })).data?.parentID;
    const parent = parentID && (await threadOf(parentID));
    const thread =
      threads.get(id) ??
      (parent
        ? { session: parent.session, root: parent.root, subagent: id, turn: {} }
        : { session: newSession(id), root: id, turn: {} });
    threads.set(id, thread);
    return thread;
  }

  /** @param {string} id */
  function newSession(id) {
    return new Session({
      host: "opencode",
      facts: { session: id, cwd: directory, can_ask: false, headless },
      show: (message) =>
        headless
          ? console.error(message)
          : client.tui.showToast({ body: { message, variant: "warning", duration: 15_000 } }),
      prompt: (text) => send(id, { parts: [{ type: "text", text }] }),
    });
  }

  /**
   * @param {string} id
   * @param {{ parts: Part[], noReply?: boolean }} message
   */
  function send(id, message) {
    const { agent, model } = threads.get(id)?.prompted ?? {};
    return client.session.promptAsync({ path: { id }, body: { agent, model, variant: model?.variant, ...message } });
  }

  /**
   * Ends a call that has no result to carry a message for the model.
   * @param {string} id The thread's.
   * @param {Parameters<Session["endCall"]>} ending
   */
  async function endCall(id, ...ending) {
    const text = await threads.get(id)?.session.endCall(...ending);
    if (text) await send(id, { parts: [hidden(text)], noReply: true });
  }

  /**
   * Offers a dialog's request in the inbox too. Resolves with the decision if that came first.
   * @param {Thread} thread
   * @param {{ id: string, sessionID: string, tool?: { callID: string } }} request
   * @param {Action} asked Stands for the call, if it is a question or no open call is meant.
   */
  async function race({ session, subagent }, { id, sessionID, tool }, asked) {
    const meant = `${sessionID}/${tool?.callID}`;
    const isWholeCall = asked.kind === "question" || !session.hasCall(meant);
    /** @type {Dialog} */
    const dialog = { call: isWholeCall ? id : meant, isWholeCall, closed: new AbortController() };
    dialogs.set(id, dialog);
    if (isWholeCall) session.openCall({ call: { id, ...asked }, subagent });
    const reply = await session.decide("dialog", dialog.call, dialog.closed.signal);
    return dialogs.has(id) && session.hasCall(dialog.call) && reply.decision !== "pass" ? { reply, dialog } : undefined;
  }

  /**
   * @param {{ sessionID: string, requestID: string }} event
   * @param {Outcome} outcome
   * @param {string[][]} [answers]
   */
  async function onDialogClosed({ sessionID, requestID }, outcome, answers) {
    const dialog = dialogs.get(requestID);
    if (!dialog) return;
    dialogs.delete(requestID);
    dialog.closed.abort();
    if (dialog.isWholeCall) await endCall(sessionID, dialog.call, dialog.outcome ?? outcome, answers);
    else outcomes.set(dialog.call, dialog.outcome ?? outcome);
  }

  /** @type {Record<string, (event: any, thread: Thread) => unknown>} */
  const onEvent = {
    async "permission.asked"(request, thread) {
      // `opencode run` answers every prompt itself, at once.
      if (headless) return;
      const { permission, patterns, metadata } = request;
      const won = await race(thread, request, { kind: "internal", tool: permission, input: { patterns, ...metadata } });
      if (!won) return;
      // By now OpenCode has read the command. So an edit refuses it, and the reason tells the model what to run.
      if (won.reply.decision === "edit") won.dialog.outcome = "unknown";
      const body = won.reply.decision === "allow" ? { reply: "once" } : { reply: "reject", message: won.reply.reason };
      await client._client.post({ url: `/permission/${request.id}/reply`, body });
    },
    "permission.replied": (event) => onDialogClosed(event, event.reply === "reject" ? "refused" : "ran"),

    async "question.asked"(request, thread) {
      const { questions } = request;
      const won = await race(thread, request, { kind: "question", input: { questions } });
      if (!won) return;
      // OpenCode's own way to decline has no room for a reason, so that takes the answer's place.
      if (!won.reply.answers) won.dialog.outcome = "refused";
      const answers = won.reply.answers ?? questions.map(() => [won.reply.reason]);
      await client._client.post({ url: `/question/${request.id}/reply`, body: { answers } });
    },
    "question.replied": (event) => onDialogClosed(event, "ran", event.answers),
    "question.rejected": (event) => onDialogClosed(event, "refused"),

    async "message.part.updated"({ part }, thread) {
      if (part.type === "text" && part.time?.end) thread.turn.last_message = part.text;
      if (part.type !== "tool" || !["completed", "error"].includes(part.state.status)) return;
      const id = `${part.sessionID}/${part.callID}`;
      const outcome = outcomes.get(id) ?? "unknown";
      outcomes.delete(id);
      await endCall(part.sessionID, id, outcome);
      // Not before now, or the model would not read why its call was refused.
      if (thread.session.isStopped) await client.session.abort({ path: { id: thread.root } });
    },

    "session.error"({ error }, thread) {
      const isAbort = error?.name === "MessageAbortedError";
      thread.turn = isAbort ? { interrupted: true } : { error: error?.name, last_message: error?.data?.message };
    },
    async "session.status"({ status }, thread) {
      // It has got over any error, as it does by compacting.
      if (status.type === "busy") delete thread.turn.error;
      if (status.type !== "idle") return;
      if (thread.subagent) thread.session.dropCalls(thread.subagent);
      else await thread.session.endTurn(thread.turn);
    },
    async "session.deleted"({ sessionID }, thread) {
      threads.delete(sessionID);
      if (!thread.subagent) await thread.session.end();
    },
  };

  return {
    /** @param {{ event: { type: string, properties: any } }} input */
    async event({ event: { type, properties } }) {
      const thread = threads.get(properties?.sessionID ?? properties?.part?.sessionID);
      if (thread) await onEvent[type]?.(properties, thread);
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ message: Message, parts: Part[] }} output
     */
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parts.some((part) => part.metadata?.holdpoint)) return;
      const thread = Object.assign(await threadOf(sessionID), { prompted: message, turn: {} });
      // A subagent's prompt is the agent's words, and a synthetic part is OpenCode's.
      if (thread.subagent) return;
      const text = await thread.session.startTurn(lines(...parts.map((part) => (part.synthetic ? "" : part.text))));
      const place = { id: `prt_holdpoint${randomUUID()}`, sessionID, messageID: message.id };
      if (text) parts.push({ ...place, ...hidden(text) });
    },

    /**
     * OpenCode runs the call unless this throws.
     * @param {ToolCall} input
     * @param {{ args: Record<string, any> }} output
     */
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const { session, subagent } = await threadOf(sessionID);
      const id = `${sessionID}/${callID}`;
      const cwd = resolve(directory, (tool === "bash" && args.workdir) || ".");
      const does = action(tool, args, directory) ?? (await mcpAction(client, tool, args));
      session.openCall({ call: { id, tool, ...does }, cwd, subagent });
      const reply = await session.decide("call", id);
      if (reply.decision === "edit") args.command = reply.command;
      if (["pass", "allow", "edit"].includes(reply.decision)) return;
      throw new Error(lines(reply.reason, await session.endCall(id, "refused")));
    },

    /**
     * @param {ToolCall} input
     * @param {{ output?: string, content?: object[] } | undefined} result An MCP tool's has `content`.
     */
    async "tool.execute.after"({ sessionID, callID }, result) {
      const text = await threads.get(sessionID)?.session.endCall(`${sessionID}/${callID}`, "ran");
      if (!text || !result) return;
      if (result.content) result.content.push({ type: "text", text });
      else result.output = lines(result.output, text);
    },

    async dispose() {
      await Promise.all([...threads.values()].map(({ session, subagent }) => subagent || session.end()));
    },
  };
}

/**
 * What one of OpenCode's own tools does. Nobody has checked `args` yet, so holdpoint is left to find what is wrong.
 * @param {string} tool
 * @param {Record<string, any>} args
 * @param {string} directory
 * @returns {Action | undefined}
 */
function action(tool, args, directory) {
  const given = ["glob", "grep"].includes(tool) ? args.path : args.filePath;
  const path = typeof given === "string" ? resolve(directory, given) : given;
  switch (tool) {
    case "bash":
      return { kind: "shell", input: { command: args.command, description: args.description } };
    case "read":
      return { kind: "read", input: { path } };
    case "grep":
      return { kind: "search", input: { path, glob: args.include } };
    case "glob":
      return { kind: "search", input: { path, glob: args.pattern, names_only: true } };
    case "write":
      return { kind: "write", input: { path, content: args.content } };
    case "edit":
      return {
        kind: "edit",
        input: { path, edits: [{ old: args.oldString, new: args.newString, all: args.replaceAll }] },
      };
    case "apply_patch": {
      // OpenCode takes any amount of space before a file's name, where the format has exactly one.
      const patch = args.patchText?.replace(/^(\*\*\* (?:\w+ File|Move to):)[^\S\n]*/gm, "$1 ");
      return { kind: "patch", input: { patch } };
    }
    case "webfetch":
      return { kind: "fetch", input: { url: args.url } };
    case "websearch":
      return { kind: "web_search", input: { query: args.query } };
    default:
      return INTERNAL.has(tool) ? { kind: "internal", input: args } : undefined;
  }
}

/**
 * OpenCode names an MCP tool `SERVER_TOOL`, so only its list of servers tells where one name ends.
 * @param {Client} client
 * @param {string} tool
 * @param {Record<string, unknown>} input
 * @returns {Promise<Action>}
 */
async function mcpAction(client, tool, input) {
  const servers = Object.keys((await client.mcp.status()).data).map((name) => name.replace(/[^\w-]/g, "_"));
  const [server] = servers.filter((name) => tool.startsWith(`${name}_`)).sort((a, b) => b.length - a.length);
  return server ? { kind: "mcp", server, tool: tool.slice(server.length + 1), input } : { kind: "other", input };
}

/**
 * A part of a message that only the model sees.
 * @param {string} text
 * @returns {Part}
 */
function hidden(text) {
  return { type: "text", text, synthetic: true, metadata: { holdpoint: true } };
}
