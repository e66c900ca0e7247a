/**
 * The Schema-Guided Dialogue sample (Rastogi et al., 2020, CC BY-SA 4.0) in `STEPWELL_DATA/sgd`, and a process with
 * one room for each of its services.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, mapValues } from "../workflows/contract/json.ts";
import type { DefinitionSource } from "../workflows/definition/schema.ts";

interface Service {
  service_name: string;
  description: string;
  slots: { name: string; description: string; is_categorical: boolean; possible_values: string[] }[];
  intents: { description: string; required_slots: string[]; optional_slots: Record<string, string> }[];
}

interface SourceTurn {
  speaker: "USER" | "SYSTEM";
  utterance: string;
  frames: { service: string; state?: { slot_values: Slots } }[];
}

/** By slot, each wording of its value that counts as right. */
export type Slots = Record<string, string[]>;

export interface UserTurn {
  text: string;
  /** What the data set's own assistant said before it. */
  after: string | undefined;
  /** The services that it is about, each with all its values so far. */
  labels: Record<string, Slots>;
}

export interface Dialogue {
  id: string;
  turns: UserTurn[];
  /** By service, the values at the end. */
  labels: Record<string, Slots>;
}

export type ServiceRoom = { purpose: string; fields: { type: string; required: string[]; properties: JsonObject } };

export interface Sample {
  rooms: Record<string, ServiceRoom>;
  dialogues: Dialogue[];
}

export function readSample(data: string): Sample {
  const read = (file: string): string => readFileSync(join(data, "sgd", file), "utf8");
  const dialogues = read("dialogues.jsonl")
    .trim()
    .split("\n")
    .map((line) => dialogueOf(JSON.parse(line)));
  const services = (JSON.parse(read("schema.json")) as Service[]).filter(({ service_name }) =>
    dialogues.some(({ labels }) => service_name in labels),
  );
  return { dialogues, rooms: Object.fromEntries(services.map((one) => [one.service_name, roomOf(one)])) };
}

function dialogueOf(source: { dialogue_id: string; turns: SourceTurn[] }): Dialogue {
  const turns = source.turns.flatMap(({ speaker, utterance, frames }, at): UserTurn[] => {
    const labels = Object.fromEntries(frames.map(({ service, state }) => [service, state?.slot_values ?? {}]));
    return speaker === "USER" ? [{ text: utterance, after: source.turns[at - 1]?.utterance, labels }] : [];
  });
  return { id: source.dialogue_id, turns, labels: Object.assign({}, ...turns.map(({ labels }) => labels)) };
}

/** Its fields are the slots that some intent takes, and those of the first intent are required. */
function roomOf({ description, slots, intents }: Service): ServiceRoom {
  const taken = intents.flatMap((intent) => [...intent.required_slots, ...Object.keys(intent.optional_slots)]);
  const properties = slots
    .filter(({ name }) => taken.includes(name))
    .map(({ name, description, is_categorical, possible_values }) => [
      name,
      { type: "string", description, ...(is_categorical && { enum: [...possible_values, "dontcare"] }) },
    ]);
  const required = intents[0]?.required_slots ?? [];
  return { purpose: description, fields: { type: "object", required, properties: Object.fromEntries(properties) } };
}

/**
 * `isInferred` is for a model that is scripted from the labels. Those carry values over from one service to another,
 * which a room would drop since it has not heard them.
 */
export function processOf({ rooms }: Sample, isInferred = false): DefinitionSource {
  const unconfirmed = Object.entries(rooms).map(([name, { purpose, fields }]) => {
    const properties = mapValues(fields.properties, (one) => ({ ...(one as JsonObject), "x-inferred": isInferred }));
    return [name, { purpose, fields: { ...fields, properties }, confirm: false }];
  });
  return {
    name: "services",
    nodes: {
      chat: { type: "conversation", rooms: Object.fromEntries(unconfirmed), timeout: "1d", onTimeout: "over" },
      over: { type: "end" },
    },
  };
}
