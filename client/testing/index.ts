/** The kit for testing processes, with vitest or any other runner. */

export { mermaidOf } from "../authoring/mermaid.ts";
export type { SimulatedTool } from "./fakes.ts";
export { type KnowledgeSeed, MemoryKnowledge } from "./memory-knowledge.ts";
export { parseSuite, type Scenario, type Suite } from "./scenarios/schema.ts";
export { playSimulated } from "./scenarios/simulated.ts";
export { type ScriptedModel, type ScriptedRequest, startScriptedModel } from "./scripted-model.ts";
export { definitionFrom, type SimulateOptions, simulate } from "./simulate.ts";
export type { Simulation } from "./simulation.ts";
