import { createRequire } from "node:module";

// The tools are installed once, for the dashboards.
const require = createRequire(new URL("../../dashboards/", import.meta.url));

export default [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, globals: require("globals").browser },
    rules: { eqeqeq: "error", "prefer-const": "error" },
  },
];
