/** The kit for testing processes, with vitest or any other runner. */

export { mermaidOf } from "../authoring/mermaid.ts";
export { parseSuite, type Scenario, type Suite } from "./scenarios/schema.ts";
export { playSimulated } from "./scenarios/simulated.ts";
export { type ScriptedModel, type ScriptedRequest, startScriptedModel } from "./scripted/scripted-model.ts";
export type { SimulatedTool } from "./simulator/fakes.ts";
export { type KnowledgeSeed, MemoryKnowledge } from "./simulator/memory-knowledge.ts";
export { definitionFrom, type SimulateOptions, simulate } from "./simulator/simulate.ts";
export type { Simulation } from "./simulator/simulation.ts";
