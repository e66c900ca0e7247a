/** Everything that Temporal, the stores, the provider and the world know of one order after a run. */
import { FileSystem, type PackCache } from "../activities/files/file-system.ts";
import type { Stepwell } from "../client/sdk/stepwell.ts";
import type { Stores } from "../infra/stores.ts";
import { failureOf, messageOf } from "../workflows/contract/errors.ts";
import type { PublicEvent } from "../workflows/contract/events.ts";
import type { FileRef } from "../workflows/contract/files.ts";
import type { Result, StatusName, Usage } from "../workflows/contract/instance.ts";
import { isObject, type Json } from "../workflows/contract/json.ts";
import type { Assessment } from "../workflows/contract/learning.ts";
import type { Identity } from "../workflows/engine/core/state.ts";
import type { Outage } from "./kills.ts";
import type { Sent } from "./office.ts";
import type { Order } from "./orders.ts";
import type { Request } from "./provider.ts";
import type { Heard } from "./receiver.ts";
import { isOnThisEngine } from "./sealed.ts";
import type { Ending } from "./undisturbed.ts";
import type { Deed } from "./world.ts";

export interface Member extends Identity {
  parent: string | null;
  status: StatusName;
  usage: Usage;
  /** As the instance's row counts them. */
  eventCount: number;
  events: (Omit<PublicEvent, "time"> & { time: Date; coreSeq: number; link: Json })[];
}

export type Charge = { calls: number; tokens: number };

/** A row of the budget ledger. */
export interface ModelCall {
  uid: string;
  visit: number;
  attempt: number;
  startedAt: Date;
  state: string;
  tokens: number;
}

/** An answer of the reviewed agent, as it is stored. */
export interface Case {
  number: number;
  visit: number;
  answer: Json;
  assessment: Assessment | null;
  review: { decision: string | null; by: string | null; isRight: boolean | null; label: Json };
  /** How many reviews, of any order, had agreed with the agent when this case was assessed. */
  agreedBefore: number;
}

export interface Evidence {
  order: string;
  messages: Order["messages"];
  /** Only of an order that was to begin on the sealed engine: whether its first run was there, and its last on today's. */
  wasHandedOver: boolean | undefined;
  expected: Ending;
  /** From Temporal. Undefined if the workflow has not ended. */
  end: Result | { code: string } | undefined;
  /** The root first. */
  tree: Member[];
  references: FileRef[];
  /** By path, the hash of the bytes that were read, or why they could not be. */
  files: Map<string, string>;
  cases: Case[];
  ledger: ModelCall[];
  spent: Charge;
  sent: Sent[];
  requests: Request[];
  deeds: Deed[];
  outages: Outage[];
  heard: Heard;
}

export interface Sources extends Pick<Evidence, "sent" | "requests" | "deeds" | "outages" | "heard"> {
  /** By order, the id of its instance. */
  ids: Map<string, string>;
  stores: Stores;
  stepwell: Stepwell;
}

/** The final event is stored a moment before the workflow ends. */
const END_MS = 60_000;

export async function gather(
  { id: order, begins, messages }: Order,
  expected: Ending,
  sources: Sources,
): Promise<Evidence> {
  const { stores, stepwell, outages, heard } = sources;
  const id = sources.ids.get(order) ?? order;
  const { database } = stores;
  const tree = await database.query<Member>(
    `select uid, id, tenant, status, usage, events as "eventCount", ancestors[cardinality(ancestors)] as parent from instances
     where id = $1 or ancestors[1] = (select uid from instances where id = $1) order by cardinality(ancestors)`,
    [id],
  );
  const files = new Map<string, string>();
  for (const member of tree) {
    member.events = await database.query(
      `select seq, core_seq as "coreSeq", type, time, node, visit, actor, data, link from events where uid = $1 order by seq`,
      [member.uid],
    );
    const [system, packs] = [new FileSystem(stores, member), new Map() as PackCache];
    for (const { $file } of await system.list("/"))
      files.set($file, await system.read($file, packs).then(({ ref }) => ref.sha256, messageOf));
  }
  const uids = tree.map(({ uid }) => uid);
  const others = await database.query<{ body: Json }>(
    "select body from calls where uid = any($1) union all select start from children where uid = any($1)",
    [uids],
  );
  const [spent = { calls: 0, tokens: 0 }] = await database.query<Charge>(
    "select calls, input_tokens + output_tokens as tokens from spending where scope = $1",
    [uids[0] ?? ""],
  );
  const hasEnded = /^completed|failed|cancelled|terminated/.test(tree[0]?.status ?? "");
  const result = (): Promise<Result> => stepwell.instance(id).result();
  const isMine = (one: { order: string }): boolean => one.order === order;
  const crossed = async (): Promise<boolean> =>
    !(await isOnThisEngine(stepwell, id, uids[0])) && (await isOnThisEngine(stepwell, id));
  return {
    order,
    messages,
    wasHandedOver: begins === "sealed" ? await crossed() : undefined,
    heard,
    expected,
    end: hasEnded ? await stepwell.temporal.withDeadline(Date.now() + END_MS, result).catch(failureOf) : undefined,
    tree,
    references: referencesIn([...others, ...tree.flatMap(({ events }) => events)]),
    files,
    cases: await database.query(
      `select number, visit, answer, assessment,
         json_build_object('decision', decision, 'by', decided_by, 'isRight', is_right, 'label', label) as review,
         (select count(*) from cases as other where other.is_right and other.reviewed_at <= cases.assessed_at) as "agreedBefore"
       from cases where uid = any($1) order by number`,
      [uids],
    ),
    ledger: await database.query(
      `select uid, visit, attempt, started_at as "startedAt", state, input_tokens + output_tokens as tokens
       from model_calls where uid = any($1) order by started_at`,
      [uids],
    ),
    spent,
    sent: sources.sent.filter(isMine),
    requests: sources.requests.filter(isMine),
    deeds: sources.deeds.filter(isMine),
    outages,
  };
}

function referencesIn(value: unknown): FileRef[] {
  if (isObject(value) && typeof value.$file === "string") return [value as FileRef];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(referencesIn) : [];
}
