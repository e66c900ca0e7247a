/** Prints every file that importing the argument loads, whether by `import`, by `require` or as native code. */
import { Session } from "node:inspector/promises";

const files = [];
const session = new Session();
session.connect();
session.on("Debugger.scriptParsed", ({ params }) => files.push(params.url));
const { dlopen } = process;
process.dlopen = (module, file, ...rest) => {
  files.push(file);
  return dlopen(module, file, ...rest);
};
await import(process.argv[2]);
// It reports the scripts that are there already.
await session.post("Debugger.enable");
console.log(JSON.stringify(files));
