#!/usr/bin/env node
// The `holdpoint` command of the npm package: runs the binary from the package for this platform.
// Agents never run this script. `holdpoint install` registers a copy of the binary itself.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";

const platform = `holdpoint-${process.platform}-${process.arch}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`holdpoint: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function findBinary() {
  /** @type {{version: string, optionalDependencies: Record<string, string>}} */
  const { version, optionalDependencies } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));
  if (!(platform in optionalDependencies)) {
    fail(
      `there is no build for ${process.platform} on ${process.arch}. holdpoint runs on Linux and macOS, on x64 and ` +
        "arm64. On Windows, install it and your agent inside WSL.",
    );
  }
  try {
    return createRequire(import.meta.url).resolve(`${platform}/holdpoint`);
  } catch {
    fail(`the package ${platform} is missing; install ${platform}@${version} beside this one`);
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to both processes, but a service manager signals only this one.
for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`cannot run the binary in ${platform} (${error.message}); install it again`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
