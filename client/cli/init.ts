import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { say } from "./common/output.ts";
import { schemaText } from "./schema.ts";

const CONFIG = `const hasModel = process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL;

export default {
  processes: "processes",
  // Until one of those is set, a script stands in for the model.
  models: { default: hasModel ? {} : { script: () => "Thank you for writing. We are looking into it." } },
  people: { me: { roles: ["support", "admin"] } },
  tools: [
    {
      name: "sendReply",
      risk: "external",
      input: { type: "object", required: ["text"], properties: { text: { type: "string" } } },
      run: async ({ text }: { text: string }) => {
        console.log("sendReply:", text);
        return { sent: true };
      },
    },
  ],
};
`;

const PROCESS = `name: reply
system: You answer customers briefly and politely.
input: { type: object, required: [question], properties: { question: { type: string } } }
nodes:
  draft:
    type: agent
    prompt: "Draft a reply to: {{ input.question }}"
    next: review
  review:
    type: human
    assignees: ["role:support"]
    selfApproval: allow # you are the only user. Without this, whoever starts an instance cannot approve it
    decisions: { approve: send, revise: { back: draft } }
  send: { type: tool, tool: sendReply, args: { text: "{{ nodes.draft }}" }, next: done }
  done: { type: end, result: { reply: "{{ nodes.draft }}" } }
`;

const SCENARIOS = `process: reply
input: { question: Where is my order? }
scenarios:
  - name: sent back once, then approved
    answers: { draft: [No idea., It ships tomorrow.] }
    results: { send: { sent: true } }
    steps:
      - decide: { node: review, decision: revise, actor: me, comment: Be helpful. }
      - decide: { node: review, decision: approve, actor: me }
    expect:
      path: [draft, review, draft, review, send, done]
      result: { reply: It ships tomorrow. }
`;

const SCHEMA_COPY = "definition.schema.json";

/** The schema of the package that `folder` would import, which then follows its upgrades. */
function installedSchema(folder: string): string | undefined {
  const file = join(folder, "node_modules/stepwell/schema/definition.json");
  if (existsSync(file)) return file;
  return dirname(folder) === folder ? undefined : installedSchema(dirname(folder));
}

function filesFor(folder: string): Record<string, string> {
  const installed = installedSchema(resolve(folder));
  const schema = relative(join(folder, "processes"), installed ?? join(folder, SCHEMA_COPY)).replaceAll(sep, "/");
  return {
    "stepwell.config.ts": CONFIG,
    "processes/reply.yaml": `# yaml-language-server: $schema=${schema}\n${PROCESS}`,
    "scenarios/reply.yaml": SCENARIOS,
    ...(installed === undefined && { [SCHEMA_COPY]: `${schemaText()}\n` }),
  };
}

export async function init(folder: string = "."): Promise<void> {
  const files = filesFor(folder);
  const taken = Object.keys(files)
    .map((name) => join(folder, name))
    .filter(existsSync);
  if (taken.length > 0)
    throw new StepwellError("ALREADY_EXISTS", `Nothing was written, because these exist: ${taken.join(", ")}.`);
  const ignore = existsSync(join(folder, ".gitignore")) ? {} : { ".gitignore": ".stepwell/\nnode_modules/\n" };
  for (const [name, text] of Object.entries({ ...files, ...ignore })) {
    const file = join(folder, name);
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: "wx" });
    } catch (error) {
      throw new StepwellError("INVALID_INPUT", `${file} cannot be written: ${messageOf(error)}`);
    }
    say(`wrote ${file}`);
  }
  const command = SCHEMA_COPY in files ? "stepwell" : "npx stepwell";
  say(`\nNext${folder === "." ? "" : `, in ${folder} or with --config ${join(folder, "stepwell.config.ts")}`}:
  ${command} test
  ${command} dev
  ${command} run reply --actor me --input '{"question":"Where is my order?"}'`);
}
