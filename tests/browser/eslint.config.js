// Run from the repository's root: see .ci/browser.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.venv/", "web/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["web/**"],
    languageOptions: { globals: { ...globals.browser, SwaggerUIBundle: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
      "no-restricted-syntax": ["error", "Identifier[name=dangerouslySetInnerHTML]"],
    },
  },
  {
    files: ["examples/**", "tests/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
