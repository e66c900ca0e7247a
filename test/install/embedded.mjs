/** A user's program that has a Temporal runtime of its own. It must end by itself after `stop`. */
import { DefaultLogger, Runtime } from "@temporalio/worker";
import { defineProcess } from "stepwell";
import { startDev } from "stepwell/workers";

Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: [] });

const double = defineProcess({
  name: "double",
  nodes: {
    work: { type: "tool", tool: "double", args: { n: "{{ input.n }}" }, next: "done" },
    done: { type: "end", result: "{{ nodes.work }}" },
  },
});
const tools = [{ name: "double", risk: "read", run: async ({ n }) => n * 2 }];
// The key makes it use the second of the package's two bundles.
const engine = await startDev({ processes: [double], tools, encryptionKey: "k".repeat(40) }, { data: "embedded" });
const instance = await engine.stepwell.start(double, { n: 21 });
console.log((await instance.result()).result);
await engine.stop();
setTimeout(() => {
  console.error("Still held open by", process.getActiveResourcesInfo());
  process.exit(1);
}, 5000).unref();
