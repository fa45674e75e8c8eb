import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", ".node"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
];
