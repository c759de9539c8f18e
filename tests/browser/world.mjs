// A scratch home with projects in it, the built binary run there with a cleared environment, and Chromium.
// Commands in payloads are only ever judged. Nothing here runs them.

import { execFile, execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { chromium } from "playwright-core";

/** Only there to end a test that hangs. No test depends on how fast anything is. */
const TIMEOUT_MS = Number(process.env.BROWSER_TEST_TIMEOUT_MS ?? 90_000);
const BINARY = path.resolve(
  process.env.HOLDPOINT ?? fileURLToPath(new URL("../../target/debug/holdpoint", import.meta.url)),
);

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };

export function launch() {
  const onPath = (name) => process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, name));
  const mac = ["Chromium", "Google Chrome"].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);
  const found = [...["chromium", "chromium-browser", "google-chrome"].flatMap(onPath), ...mac].find(
    fs.existsSync,
  );
  const executablePath = process.env.CHROMIUM ?? found;
  if (!executablePath) throw new Error("Chromium is needed; install it, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export async function eventually(what, attempt) {
  for (const end = Date.now() + TIMEOUT_MS; Date.now() < end; await sleep(25)) {
    const found = await attempt();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${what}`);
}

export class World {
  home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "hp")));
  state = path.join(this.home, ".holdpoint");
  env = { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: this.home, HOLDPOINT_HOME: this.state };
  /** Script errors and breaches of the content security policy, on any page. */
  faults = [];
  #browser;
  #hooks = [];
  #contexts = [];

  constructor(browser, config = 'window = "30m"\nquestion_window = "30m"') {
    this.#browser = browser;
    this.write(".holdpoint/config.toml", config);
    this.project("shop");
  }

  /** A git repository with a changed `src/main.rs` and an untracked `notes/`. */
  project(name, branch = "main") {
    const options = { cwd: path.join(this.home, name), env: this.env };
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=dev", "-c", "user.email=dev@example.com", ...args], options);
    this.write(`${name}/src/main.rs`, "fn main() {}\n");
    git("init", "-qb", branch);
    git("add", "-A");
    git("commit", "-qm", "Start");
    this.write(`${name}/src/main.rs`, "an afternoon of work\n".repeat(41));
    this.write(`${name}/notes/todo.md`, "- ship\n");
    this.write(`${name}/notes/ideas.md`, "- rest\n");
  }

  write(file, contents) {
    fs.mkdirSync(path.dirname(path.join(this.home, file)), { recursive: true });
    fs.writeFileSync(path.join(this.home, file), contents);
  }

  read(file) {
    return fs.readFileSync(path.join(this.home, file), "utf8");
  }

  remove(file) {
    fs.rmSync(path.join(this.home, file), { recursive: true });
  }

  async run(...args) {
    return (
      await promisify(execFile)(BINARY, args, { env: this.env, cwd: this.home, maxBuffer: Infinity })
    ).stdout.trim();
  }

  async json(...args) {
    return JSON.parse(await this.run(...args, "--json"));
  }

  /** Starts the hook, and returns a promise of what it prints. */
  hook(tool_name, tool_input, { project = "shop", host, ...fields } = {}) {
    const cwd = path.join(this.home, project);
    const payload = {
      hook_event_name: "PreToolUse",
      session_id: "4f2a91c0",
      prompt_id: "turn-1",
      permission_mode: "default",
      tool_use_id: `toolu_${this.#hooks.length}`,
      ...{ cwd, tool_name, tool_input, ...fields },
    };
    const child = spawn(BINARY, host ? ["hook", "--host", host] : ["hook"], {
      env: this.env,
      cwd,
      stdio: ["pipe", "pipe", "ignore"],
    });
    this.#hooks.push(child);
    child.stdin.end(JSON.stringify(payload));
    return text(child.stdout).then((printed) => JSON.parse(printed || "{}").hookSpecificOutput ?? {});
  }

  /** Starts the hook on a call that is held, and returns its request's id and the reply to come. */
  async park(tool, input, fields) {
    const before = new Set((await this.json("pending")).map(({ id }) => id));
    const reply = this.hook(tool, input, fields);
    const isNew = ({ id }) => !before.has(id);
    const { id } = await eventually("a new request", async () => (await this.json("pending")).find(isNew));
    return { id, reply };
  }

  bash(command, fields) {
    return this.park("Bash", { command }, fields);
  }

  /** A call that the gate lets pass, during which `act` changes files. Returns the id of its entry. */
  async accident(command, act, fields) {
    const call = { tool_use_id: `toolu_${this.#hooks.length}`, ...fields };
    await this.hook("Bash", { command }, call);
    act();
    await this.hook("Bash", { command }, { ...call, hook_event_name: "PostToolUse" });
    return (await this.json("timeline", "--all", "--limit", "1"))[0].id;
  }

  /** Reports one of a session's events, such as "Stop". */
  report(session_id, hook_event_name, fields) {
    return this.hook(undefined, undefined, { session_id, hook_event_name, ...fields });
  }

  /** A session that is working on `prompt`, or that has then said `last_assistant_message`. */
  async agent(session, prompt, last_assistant_message, fields) {
    await this.report(session, "UserPromptSubmit", { prompt, ...fields });
    if (last_assistant_message) await this.report(session, "Stop", { last_assistant_message, ...fields });
  }

  /** A tab in a new browser profile, signed in and connected. */
  async open(options = DESKTOP) {
    const context = await this.#browser.newContext(options);
    this.#contexts.push(context);
    context.setDefaultTimeout(TIMEOUT_MS);
    context.on("weberror", (error) => this.faults.push(error.error().stack));
    context.on(
      "console",
      (message) => /Content.Security.Policy/i.test(message.text()) && this.faults.push(message.text()),
    );
    const page = await context.newPage();
    await page.goto(await this.run("inbox", "--print"));
    await connection(page, "live");
    return page;
  }

  async close() {
    for (const context of this.#contexts) await context.close();
    for (const hook of this.#hooks) hook.kill("SIGKILL");
    await this.run("daemon", "stop");
    fs.rmSync(this.home, { recursive: true, force: true });
  }
}

export const connection = (page, state) => page.locator(`body[data-connection=${state}]`).waitFor();
export const visit = (page, to) => page.goto(new URL(to, page.url()).href);
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const message = (page) => page.getByRole("textbox", { name: "Message to the agent" });
export const row = (page, id) => page.locator(`.row[data-id="${id}"]`);

/** Waits until this request is in the pane, and takes decisions. */
export async function ready(page, id) {
  await page.locator(`.card[data-id="${id}"] .actions .primary:not([aria-disabled=true])`).waitFor();
}

/** Clicks something that leads to another page, whose buttons do nothing until its script has run. */
export async function follow(page, control) {
  await Promise.all([page.waitForEvent("load"), control.click()]);
}
