/** Finds, reads and checks the definitions that a configuration names. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { isObject, mapValues, own, valueAt } from "../../workflows/contract/json.ts";
import type { Surroundings } from "../../workflows/definition/checker/check.ts";
import { type ParseOptions, parseDefinition } from "../../workflows/definition/checker/parse.ts";
import { type Finding, findingOf, findingText, readDocument } from "../../workflows/definition/document.ts";
import { parametersOf } from "../../workflows/definition/parameters.ts";
import type { Definition, DefinitionSource } from "../../workflows/definition/schema.ts";
import type { Configuration } from "./configuration.ts";
import { operationPolicies } from "./openapi.ts";
import { readTextFile } from "./text-file.ts";
import { readWorkbookFile } from "./workbook.ts";

export interface Loaded {
  file: string;
  definition?: Definition;
  findings: Finding[];
}

/** `onRead` hears of each prompt or table that a definition names, before it is read. */
export type Checking = Omit<ParseOptions, "readText" | "readSheets"> & {
  onRead?: ((path: string) => void) | undefined;
};

/** `others` are further definitions that may be called, or the files that hold them. */
export function checkingFor(configuration: Configuration, others: unknown[] = []): Checking {
  const { packs, mcp, models, scopes, limits } = configuration;
  const operations = operationPolicies(configuration.openapi);
  const tools = [...configuration.tools, ...operations];
  const known: NonNullable<Surroundings["tools"]> = mapValues(mcp, (server) => ({
    scopes: server.scopes ?? [],
    isPack: true,
  }));
  for (const tool of configuration.tools) {
    const { properties } = parametersOf(tool);
    known[tool.name] = {
      scopes: tool.scopes ?? [],
      parameters: isObject(properties) ? Object.keys(properties) : undefined,
    };
  }
  for (const { name, input, scopes = [] } of operations) {
    const properties = isObject(input.properties) ? input.properties : {};
    const required = [input.required ?? []].flat().map(String);
    const withoutDefault = required.filter((key) => valueAt(properties, [key, "default"]) === undefined);
    known[name] = { scopes, parameters: Object.keys(properties), required: withoutDefault };
  }
  for (const [name, members] of Object.entries(packs)) {
    known[name] = { scopes: [...new Set(members.flatMap((member) => own(known, member)?.scopes ?? []))], isPack: true };
  }
  const onlyReads = (name: string): boolean => {
    const members = own(packs, name);
    if (members) return members.every((member) => member !== name && onlyReads(member));
    const [group = "", server] = Object.entries(mcp).find(([one]) => name === one || name.startsWith(`${one}_`)) ?? [];
    const risks = Object.entries(server?.tools ?? {}).filter(([one]) => name === group || name === `${group}_${one}`);
    const risk = tools.find((tool) => tool.name === name)?.risk ?? server?.risk;
    if (name !== group && risks.length > 0) return (risks[0]?.[1].risk ?? risk) === "read";
    return risk === "read" && risks.every(([, policy]) => (policy.risk ?? risk) === "read");
  };
  let names: string[] | undefined;
  const processes = (): string[] => {
    names ??= [...sourcesOf(configuration), ...others].flatMap(
      (source) => nameIn(source, limits.definitionBytes) ?? [],
    );
    return names;
  };
  return {
    tools: known,
    onlyReads,
    servers: Object.keys(mcp),
    models: Object.keys(models),
    calendars: Object.keys(configuration.calendars),
    ...(scopes && { scopes }),
    processes,
    limits,
  };
}

/** Whatever is wrong with the file is reported when it is loaded itself. */
function nameIn(source: unknown, mostBytes: number): string | undefined {
  try {
    const value = typeof source === "string" ? readDocument(source, readTextFile(source, mostBytes)).value : source;
    return isObject(value) && typeof value.name === "string" ? value.name : undefined;
  } catch {
    return undefined;
  }
}

/** The configuration's definitions, each as an object or the path of its file. */
function sourcesOf(configuration: Configuration): (DefinitionSource | string)[] {
  const { folder, processes = existsSync(join(folder, "processes")) ? "processes" : [] } = configuration;
  return [processes]
    .flat()
    .flatMap((source): (DefinitionSource | string)[] =>
      typeof source === "string" ? dataFilesIn(resolve(folder, source)) : [source],
    );
}

export function definitionFilesOf(configuration: Configuration): string[] {
  return sourcesOf(configuration).filter((source) => typeof source === "string");
}

function readingFrom(folder: string, { onRead, ...checking }: Checking): ParseOptions {
  const pathOf = (file: string): string => {
    const path = resolve(folder, file.replaceAll("\\", "/"));
    onRead?.(path);
    return path;
  };
  return {
    ...checking,
    readText: (file) => readTextFile(pathOf(file), checking.limits.definitionBytes),
    readSheets: (file) => readWorkbookFile(pathOf(file)),
  };
}

/** For a definition that is already an object. `file` says where it came from. */
export function loadDefinition(file: string, source: unknown, options: ParseOptions): Loaded {
  const parsed = parseDefinition(source, options);
  return "definition" in parsed
    ? { file, ...parsed, findings: [] }
    : { file, findings: parsed.problems.map((problem) => findingOf(file, problem)) };
}

export function loadDefinitionFile(file: string, checking: Checking): Loaded {
  let text: string;
  try {
    text = readTextFile(file, checking.limits.definitionBytes);
  } catch (error) {
    return { file, findings: [{ file, path: "", message: messageOf(error) }] };
  }
  const document = readDocument(file, text);
  if (document.findings.length > 0) return { file, findings: document.findings };
  const parsed = parseDefinition(document.value, readingFrom(dirname(file), checking));
  if ("definition" in parsed) return { file, definition: parsed.definition, findings: [] };
  return {
    file,
    findings: parsed.problems
      .map(document.locate)
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0)),
  };
}

/** The YAML and JSON files under a folder, or the file itself. Editors' hidden files and backups are passed over. */
export function dataFilesIn(path: string): string[] {
  const shown = relative(process.cwd(), path).startsWith("..") ? path : relative(process.cwd(), path) || ".";
  if (!isFolder(path)) return [shown];
  const names = readdirSync(path)
    .filter((name) => !/^[.~]|^node_modules$/.test(name))
    .sort();
  return names.flatMap((name) =>
    isFolder(join(path, name)) || /\.(ya?ml|json)$/i.test(name) ? dataFilesIn(join(path, name)) : [],
  );
}

/** False for a link that leads nowhere, too. */
function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

export function loadProcesses(configuration: Configuration, onRead?: Checking["onRead"]): Loaded[] {
  const { folder, processes } = configuration;
  const checking = { ...checkingFor(configuration), onRead };
  const loaded = sourcesOf(configuration).map((source) =>
    typeof source === "string"
      ? loadDefinitionFile(source, checking)
      : loadDefinition(`processes[${[processes].flat().indexOf(source)}]`, source, readingFrom(folder, checking)),
  );
  return loaded.map((one) => {
    const first = loaded.find((other) => other.definition?.name === one.definition?.name);
    if (!one.definition || first === one) return one;
    return {
      file: one.file,
      findings: [
        { file: one.file, path: "name", message: `"${one.definition.name}" is also the name in ${first?.file}` },
      ],
    };
  });
}

/** All of the definitions, or else `INVALID_DEFINITION` with every finding. */
export function definitionsOf(loaded: Loaded[]): Definition[] {
  const findings = loaded.flatMap((one) => one.findings);
  if (findings.length > 0) throw new StepwellError("INVALID_DEFINITION", findings.map(findingText).join("\n"));
  return loaded.flatMap(({ definition }) => definition ?? []);
}
