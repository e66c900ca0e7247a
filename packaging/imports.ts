/** Checks which folder imports which: `npm run imports`. */
import { checkImports } from "./import-rules.ts";

const violations = await checkImports();
for (const { rule, imports } of violations) console.error([`${rule}:`, ...imports].join("\n  "));
if (violations.length > 0) process.exitCode = 1;
else console.log("Every import follows the rules.");
