// Run from the repository's root: eslint --config tests/browser/eslint.config.mjs src hooks .ci tests/browser

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["src/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["hooks/*.js", ".ci/npm/*.js"], languageOptions: { globals: globals.node } },
  // It is installed at the top of each plugin, which sees its names without an import.
  { files: ["hooks/session.js"], languageOptions: { sourceType: "script" } },
  // Tests run in Node, and hand functions to the page.
  { files: ["tests/**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
