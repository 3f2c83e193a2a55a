import js from "@eslint/js";
import globals from "globals";

// Classic scripts, because a page opened from a file may not load modules.
export default [js.configs.recommended, { languageOptions: { sourceType: "script", globals: globals.browser } }];
