/** Which folder may import which. `npm run imports` enforces it, and also that no folders form a circle. */
const OURS = "^(workflows|activities|workers|client|infra)/";
const SHARED = "^workflows/(contract|definition)/";
const CONSOLE = "^client/console/";
/** A sealed engine has a shell of its own inside it. */
const PURE = "^workflows/(?!shell/|sealed/)";
const LOGIC = "^activities/logic/";
/** These compute and do no I/O, so the simulator can run them. Add to the list only libraries of that kind. */
const PURE_LIBRARIES =
  "node_modules/(@noble/hashes|chrono-node|entities|gpt-tokenizer|json5|lru-cache|luxon|marked|stemmer|zod)/";
/** The engine's folders, from the bottom up. Each may import those before it, and the files at its root all of them. */
const ENGINE_LAYERS = [
  "core",
  "tree",
  "services",
  "calls",
  "upgrade",
  "send-back",
  "handlers",
  "flow",
  "commands",
  "migrations",
];
/** What the engine and the nodes are built on. */
const BELOW_ENGINE = "^workflows/(contract|definition|context)/";

function only(name, from, allowed, to = {}) {
  return { name, severity: "error", from: { path: from }, to: { path: OURS, pathNot: allowed, ...to } };
}

module.exports = {
  forbidden: [
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    { name: "resolvable", severity: "error", from: {}, to: { couldNotResolve: true } },
    {
      name: "no-dev-dependencies",
      severity: "error",
      // The console's libraries are built into it.
      from: { path: OURS, pathNot: CONSOLE },
      to: { dependencyTypes: ["npm-dev", "npm-no-pkg"], pathNot: "@types/" },
    },
    only("workflows-stand-alone", "^workflows/", ["^workflows/"]),
    only("the-engine-knows-no-node", "^workflows/engine/", ["^workflows/engine/", BELOW_ENGINE]),
    ...ENGINE_LAYERS.map((layer, at) =>
      only("engine-layers", `^workflows/engine/${layer}/`, [
        `^workflows/engine/(${ENGINE_LAYERS.slice(0, at + 1).join("|")})/`,
        BELOW_ENGINE,
      ]),
    ),
    only("nodes-use-only-the-node-api", "^workflows/nodes/", [
      "^workflows/nodes/",
      "^workflows/engine/node-api\\.ts$",
      BELOW_ENGINE,
    ]),
    only("sealed-engines-stand-alone", "^workflows/sealed/", ["^workflows/sealed/"]),
    only("only-the-shell-uses-the-shell", PURE, [PURE]),
    {
      name: "workflows-do-no-io",
      severity: "error",
      // That file needs `node:vm` for a time limit. Only the validator uses it, which stays out of the workflow.
      from: { path: "^workflows/", pathNot: "^workflows/definition/schema-pattern\\.ts$" },
      to: { dependencyTypes: ["core"] },
    },
    { name: "only-the-shell-calls-temporal", severity: "error", from: { path: PURE }, to: { path: "@temporalio/" } },
    {
      name: "the-workflow-bundle-stays-small",
      severity: "error",
      from: { path: "^workflows/shell/workflow\\.ts$" },
      to: { path: "node_modules/(ajv|yaml)/", reachable: true },
    },
    only("infra", "^infra/", ["^infra/", SHARED]),
    only("sdk", "^client/sdk/", ["^client/sdk/", SHARED, "^workflows/patterns/"]),
    only("the-sdk-loads-no-pattern", "^client/sdk/", ["^client/sdk/", SHARED], { dependencyTypesNot: ["type-only"] }),
    only("activities", "^activities/", ["^activities/", "^infra/", PURE]),
    only("activities-get-drivers-as-arguments", "^activities/", ["^activities/", PURE], {
      dependencyTypesNot: ["type-only"],
    }),
    only("logic-uses-no-driver", LOGIC, [LOGIC, PURE]),
    {
      name: "logic-uses-only-pure-libraries",
      severity: "error",
      // The tokenizer loads its vocabulary on first use, through `node:module`.
      from: { path: LOGIC, pathNot: "^activities/logic/prompt/tokenizer\\.ts$" },
      to: { pathNot: [OURS, PURE_LIBRARIES] },
    },
    only("workers", "^workers/", ["^(workers|activities|infra|client/sdk)/", PURE]),
    only("server", "^client/server/", ["^(client/server|activities|infra|client/sdk)/", PURE]),
    only("console", CONSOLE, [CONSOLE, "^workflows/contract/"], {
      dependencyTypesNot: ["type-only"],
    }),
    {
      name: "the-console-runs-in-a-browser",
      severity: "error",
      from: { path: CONSOLE },
      to: { dependencyTypes: ["core", "npm-no-pkg"] },
    },
    only("authoring", "^client/authoring/", ["^client/(authoring|sdk)/", LOGIC, PURE]),
    only("testing", "^client/testing/", ["^client/(testing|authoring|sdk)/", LOGIC, PURE]),
    only("hosting", "^client/hosting/", ["^(client/(hosting|server|testing|sdk)|workers|activities|infra)/", PURE]),
    {
      name: "the-cli-starts-fast",
      severity: "error",
      from: { path: "^client/cli/(?!(services|live-test)\\.ts)" },
      to: {
        path: "^(workers/|client/server/|client/hosting/|client/cli/(services|live-test)\\.ts)",
        dependencyTypesNot: ["dynamic-import", "type-only", "type-import"],
      },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
