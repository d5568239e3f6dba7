import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

// Generated TypeScript is linted too. The profiler's page is a classic script with no project.
const ignored = [
  "target",
  "**/dist",
  "**/bindgen",
  "**/released",
  "codegen",
  "runtime/ffi/typescript/src/link.js",
];

export default defineConfig(
  globalIgnores(ignored),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    files: ["**/*.{js,ts}"],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: process.cwd() } },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      // The type checker finds these.
      "no-undef": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
);
