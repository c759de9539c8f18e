// holdpoint's plugin. `holdpoint install` writes this file, and `holdpoint uninstall` removes it.
//
// It has two parts. The first is the same for every agent: a `Session`, which speaks to `holdpoint hook` in the
// generic host's format (docs/generic-host.md). The second turns one agent's events into that.

/* exported Session, lines */

const HOLDPOINT = "holdpoint";

const { execFile } = process.getBuiltinModule("node:child_process");
const { watch } = process.getBuiltinModule("node:fs");

/** holdpoint is given this long to reply. A request may wait for hours; nothing else waits for a person. */
const SECONDS = { decision: 24 * 60 * 60, report: 90 };
/** After that and this, it is taken to have hung. */
const GRACE_SECONDS = 5;

/**
 * @typedef {{ kind: string, input: Record<string, unknown>, server?: string, tool?: string }} Action
 * @typedef {Action & { id: string }} Call
 * @typedef {"ran" | "refused" | "unknown"} Outcome
 *
 * @typedef {object} Reply
 * @property {"pass" | "allow" | "edit" | "answer" | "ask" | "deny" | "stop" | "continue"} decision
 * @property {string} [reason]
 * @property {string} [command]
 * @property {string[][]} [answers]
 * @property {string} [prompt]
 * @property {string} [for_model]
 * @property {string} [for_person]
 * @property {string} [watch]
 *
 * @typedef {object} OpenCall
 * @property {{ call: Call, cwd?: string, subagent?: string }} fields What each payload about it has.
 * @property {AbortController} ended Ends a hook that is still waiting for a decision on it.
 * @property {(string | undefined)[]} forModel Goes to the model with its result.
 *
 * @typedef {object} Agent What a session needs from the agent that runs it.
 * @property {string} host
 * @property {{ session: string, cwd: string, can_ask: boolean, headless: boolean }} facts
 * @property {(text: string) => unknown} show Shows text to the person.
 * @property {(text: string) => unknown} prompt Starts a turn.
 */

/** One conversation, as holdpoint knows it. No method fails: where holdpoint does, the reply is the fallback. */
class Session {
  /** Whether `holdpoint stop` has ended this turn. */
  isStopped = false;
  #agent;
  #isInTurn = false;
  #hasWarned = false;
  /** @type {Map<string, OpenCall>} */
  #calls = new Map();
  /** @type {Promise<unknown>} The latest report. Each waits for the one before, so that they keep their order. */
  #reported = Promise.resolve();
  /** @type {import("node:fs").FSWatcher | undefined} */
  #watcher;

  /** @param {Agent} agent */
  constructor(agent) {
    this.#agent = agent;
    // Every command inherits this. So holdpoint knows it as the agent's, and takes no decision from it.
    process.env.HOLDPOINT_AGENT_PID = String(process.pid);
    this.#report("session_start", {});
  }

  /**
   * @param {string} prompt
   * @returns {Promise<string>} Text for the model.
   */
  async startTurn(prompt) {
    this.#isInTurn = true;
    this.isStopped = false;
    return lines((await this.#report("turn_start", { prompt })).for_model);
  }

  /** @param {{ last_message?: string, error?: string, interrupted?: boolean }} end */
  async endTurn(end) {
    if (!this.#isInTurn) return;
    this.#isInTurn = false;
    this.dropCalls();
    const interrupted = end.interrupted || this.isStopped;
    await this.#report("turn_end", { ...end, interrupted });
    if (interrupted) this.#wake();
  }

  async end() {
    this.#calls.forEach(({ ended }) => ended.abort());
    await this.#report("session_end", {});
    this.#watcher?.close();
  }

  /**
   * Notes a call, for `decide` and `endCall`.
   * @param {OpenCall["fields"]} fields
   */
  openCall(fields) {
    this.#calls.set(fields.call.id, { fields, ended: new AbortController(), forModel: [] });
  }

  /** @param {string} id */
  hasCall(id) {
    return this.#calls.has(id);
  }

  /**
   * Waits for a decision on an open call: before it runs, or while the agent's own dialog asks about it.
   * @param {"call" | "dialog"} event
   * @param {string} id
   * @param {AbortSignal} [signal] Gives up waiting, which denies the call.
   * @returns {Promise<Reply>}
   */
  async decide(event, id, signal) {
    /** @type {Reply} */
    const interrupted = { decision: "deny", reason: "The call was interrupted while it waited for a decision." };
    const open = this.#calls.get(id);
    if (!open) return interrupted;
    const ended = AbortSignal.any([open.ended.signal, signal ?? open.ended.signal]);
    await this.#reported;
    const reply = await this.#send(event, open.fields, SECONDS.decision, ended);
    if (ended.aborted) return interrupted;
    open.forModel.push(reply.for_model);
    this.isStopped ||= reply.decision === "stop";
    if (reply.decision === "edit") open.fields.call.input.command = reply.command;
    return reply;
  }

  /**
   * @param {string} id
   * @param {Outcome} outcome
   * @param {string[][]} [answers]
   * @returns {Promise<string>} Text for the model.
   */
  async endCall(id, outcome, answers) {
    const open = this.#calls.get(id);
    if (!open) return "";
    this.#calls.delete(id);
    open.ended.abort();
    const reply = await this.#report("call_end", { ...open.fields, outcome, answers });
    return lines(...open.forModel, reply.for_model);
  }

  /**
   * Ends the calls that an agent has left behind, so that a late approval cannot run one.
   * @param {string} [subagent]
   */
  dropCalls(subagent) {
    for (const [id, { fields }] of this.#calls) {
      if (fields.subagent === subagent) this.endCall(id, "unknown");
    }
  }

  #wake() {
    if (!this.#isInTurn) this.#report("wake", {});
  }

  /**
   * @param {string} event
   * @param {object} fields
   */
  #report(event, fields) {
    const replied = this.#reported.then(() => this.#send(event, fields, SECONDS.report));
    this.#reported = replied;
    return replied;
  }

  /**
   * Runs the hook, and carries out whatever in its reply is not about a call.
   * @param {string} event
   * @param {object} fields
   * @param {number} seconds
   * @param {AbortSignal} [signal]
   * @returns {Promise<Reply>}
   */
  async #send(event, fields, seconds, signal) {
    const { host, facts, show, prompt } = this.#agent;
    const payload = { version: 1, event, pid: process.pid, workspace: facts.cwd, ...facts, ...fields };
    try {
      const reply = await runHook(host, payload, seconds, signal);
      if (reply.for_person) show(reply.for_person);
      if (reply.watch) this.#watch(reply.watch);
      if (reply.decision === "continue" && reply.prompt) prompt(reply.prompt);
      return reply;
    } catch (error) {
      const failure =
        `holdpoint could not be run (${error instanceof Error ? error.message : error}). ` +
        "Run `holdpoint doctor`, or remove the plugin holdpoint.js to go on without it.";
      if (!this.#hasWarned && !signal?.aborted) {
        this.#hasWarned = true;
        show(failure);
      }
      if (event !== "call") return { decision: "pass" };
      if (facts.can_ask) return { decision: "ask", reason: failure };
      return { decision: "deny", reason: `${failure}\nThis call did not run. Tell the user.` };
    }
  }

  /** @param {string} file Changes when a message waits for this session. */
  #watch(file) {
    this.#watcher?.close();
    this.#watcher = watch(file, { persistent: false }, () => this.#wake());
    this.#watcher.on("error", () => this.#watcher?.close());
  }
}

/**
 * Fails unless the hook exits with 0, in time, and has printed a reply.
 * @param {string} host
 * @param {object} payload
 * @param {number} seconds
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
function runHook(host, payload, seconds, signal) {
  const flags = ["hook", "--host", host, "--mirror", "--wakes", "--deadline", `${seconds}s`];
  const timeout = (seconds + GRACE_SECONDS) * 1000;
  return new Promise((resolve, reject) => {
    // It runs in `/`, since a call may have removed the agent's own folder.
    const hook = execFile(HOLDPOINT, flags, { cwd: "/", timeout, signal, killSignal: "SIGKILL" }, (error, output) => {
      const reply = error ? undefined : parseReply(output);
      if (reply) resolve(reply);
      else if (!error) reject(new Error(`${HOLDPOINT} printed no reply`));
      else if (error.killed) reject(new Error(`${HOLDPOINT} did not reply in time`));
      else reject(new Error(`${HOLDPOINT} failed with ${error.signal ?? error.code}`));
    });
    // A hook that has gone without reading is reported above.
    hook.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
}

/**
 * @param {string} output
 * @returns {Reply | undefined}
 */
function parseReply(output) {
  try {
    const reply = JSON.parse(output);
    /** @type {Record<string, boolean>} */
    const isComplete = {
      pass: true,
      allow: true,
      edit: typeof reply.command === "string",
      answer: Array.isArray(reply.answers),
      ask: typeof reply.reason === "string",
      deny: typeof reply.reason === "string",
      stop: typeof reply.reason === "string",
      continue: typeof reply.prompt === "string",
    };
    return reply.version === 1 && isComplete[reply.decision] === true ? reply : undefined;
  } catch {
    return undefined;
  }
}

/**
 * The texts that are there, one after another.
 * @param {(string | undefined)[]} texts
 */
function lines(...texts) {
  return texts.filter(Boolean).join("\n");
}
