/** Reviewed nodes and their cases. Cases hold many people's data, so all of this is for those who may inspect the process. */
import { z } from "zod";
import { FileSystem } from "../../activities/files/file-system.ts";
import { valueStoreOf } from "../../activities/files/value-store.ts";
import { switchAutonomy } from "../../activities/learning/case-store.ts";
import type { StoresFor } from "../../activities/learning/stores.ts";
import type { Reviewed } from "../../activities/logic/learning/cases.ts";
import { learningPort } from "../../activities/logic/learning/learning.ts";
import { flatten } from "../../workflows/context/overlay.ts";
import { resolve } from "../../workflows/context/values.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { type Json, jsonSchema, toJson } from "../../workflows/contract/json.ts";
import { CASE_OUTCOMES, DEFAULT_AUDIT } from "../../workflows/contract/learning.ts";
import {
  type CaseContext,
  caseContextSchema,
  caseDetailSchema,
  caseSchema,
  type ReviewedNode,
  reviewedNodeSchema,
} from "../../workflows/contract/learning-shapes.ts";
import { suggest } from "../../workflows/contract/text.ts";
import type { Definition } from "../../workflows/definition/schema.ts";
import type { Caller } from "./caller.ts";
import { processNamed } from "./insights.ts";
import { figuresOf, findCase, listCases, viewCase } from "./read-models/cases.ts";
import { layersOfVisit, overlaysOfVisit } from "./read-models/layers.ts";
import { cursor, flag, paging, parsed } from "./requests.ts";
import { type Route, route } from "./route.ts";
import { pageOf } from "./schemas.ts";
import type { Services } from "./services.ts";

type Review = Pick<ReviewedNode, "node" | "review" | "autonomy">;
type Params = { name: string; node: string };

const MOST_NEIGHBOURS = 40;

function reviewsIn({ nodes }: Definition): Review[] {
  return Object.entries(nodes).flatMap(([review, node]) => {
    if (node.type !== "human" || node.reviews === undefined) return [];
    const { maxError, audit = DEFAULT_AUDIT } = node.autonomy ?? {};
    return { node: node.reviews, review, autonomy: maxError === undefined ? null : { maxError, audit } };
  });
}

export function reviewRoutes(services: Services, learningFor: StoresFor): Route[] {
  const { definitions, policies, stores, configuration } = services;
  const { database } = stores;
  const definitionOf = async (process: string): Promise<Definition> =>
    definitions.load((await definitions.find(process)).hash);

  async function inspected(caller: Caller, name: string): Promise<Definition> {
    const definition = await definitionOf(processNamed(name, undefined));
    await policies.requireInspect(caller, name);
    return definition;
  }

  /** The path may name the agent or its review, in any version, since instances of an older one may still be running. */
  async function reviewedBy(caller: Caller, { name, node }: Params): Promise<Review & Reviewed> {
    const latest = reviewsIn(await inspected(caller, name));
    for (let { version } = await definitions.find(name); version > 0; version--) {
      const found = reviewsIn(await definitionOf(`${name}@${version}`)).find((one) =>
        [one.node, one.review].includes(node),
      );
      if (found) return { ...found, tenant: caller.tenant, process: name };
    }
    const hint = suggest(
      node,
      latest.map((one) => one.node),
    );
    throw new StepwellError("NOT_FOUND", `"${name}" has no node "${node}" that is reviewed.${hint}`);
  }

  async function contextOf(of: Reviewed, number: number): Promise<CaseContext> {
    const { uid, instance: id, visit } = await findCase(database, of, number);
    const instance = { uid, id, tenant: of.tenant };
    const [row] = await database.query<{ version: number; startedBy: string | null }>(
      'select version, started_by as "startedBy" from instances where uid = $1',
      [uid],
    );
    const definition = await definitionOf(`${of.process}@${row?.version}`);
    const { PROCESS, KNOWLEDGE, HISTORY } = await layersOfVisit(
      stores,
      instance,
      definition,
      visit,
      configuration.limits,
    );
    const { overlays, entered } = await overlaysOfVisit(stores, instance, visit);
    const held: Json = toJson({ ...PROCESS, nodes: flatten(overlays).nodes, history: HISTORY, knowledge: KNOWLEDGE });
    const whole = await resolve(held, valueStoreOf(new FileSystem(stores, instance), configuration.limits.fileBytes));
    return {
      ...(whole as CaseContext),
      previous: entered.checkpoint.working.previous,
      startedBy: row?.startedBy ?? null,
    };
  }

  const numberIn = (text: string): number => parsed(cursor, text, "The case's number");
  return [
    route({
      method: "get",
      path: "/processes/{name}/reviews",
      summary: "For each reviewed node: agreement, the share unattended and the error bound, in all and over time",
      access: "tenant",
      returns: pageOf(reviewedNodeSchema),
      async handle({ caller, params: { name } }) {
        const items = reviewsIn(await inspected(caller, name)).map(async (review) => ({
          ...review,
          ...(await figuresOf(database, { tenant: caller.tenant, process: name, node: review.node })),
        }));
        return { items: await Promise.all(items), next: null };
      },
    }),
    route({
      method: "put",
      path: "/processes/{name}/reviews/{node}/autonomy",
      summary: "Stop a node's autonomy for the tenant from the next case on, or resume it",
      access: "admin",
      body: z.strictObject({ stopped: z.boolean() }),
      returns: reviewedNodeSchema,
      async handle({ caller, params, body }) {
        const of = await reviewedBy(caller, params);
        await switchAutonomy(database, of, body.stopped, caller.actor);
        return { node: of.node, review: of.review, autonomy: of.autonomy, ...(await figuresOf(database, of)) };
      },
    }),
    route({
      method: "get",
      path: "/processes/{name}/reviews/{node}/cases",
      summary: "A reviewed node's cases, newest first",
      access: "tenant",
      query: z.strictObject({ outcome: z.enum(CASE_OUTCOMES).optional(), reviewed: flag.optional(), ...paging }),
      returns: pageOf(caseSchema),
      handle: async ({ caller, params, query }) => listCases(database, await reviewedBy(caller, params), query),
    }),
    route({
      method: "get",
      path: "/processes/{name}/reviews/{node}/cases/{number}",
      summary: "One case, with the precedents that made its score",
      access: "tenant",
      returns: caseDetailSchema,
      handle: async ({ caller, params }) =>
        viewCase(database, await reviewedBy(caller, params), numberIn(params.number)),
    }),
    route({
      method: "get",
      path: "/processes/{name}/reviews/{node}/cases/{number}/context",
      summary: "All that the agent could read when it answered that case",
      access: "tenant",
      returns: caseContextSchema,
      handle: async ({ caller, params }) => contextOf(await reviewedBy(caller, params), numberIn(params.number)),
    }),
    route({
      method: "post",
      path: "/processes/{name}/reviews/{node}/similar",
      summary:
        "The reviewed cases that are most like a text, as `examples` finds them. `except` leaves out a case's instance",
      access: "tenant",
      body: z.strictObject({ text: z.string(), group: z.string().optional(), except: z.int().min(1).optional() }),
      returns: pageOf(
        z.object({ id: z.int(), text: z.string(), label: jsonSchema, similarity: z.number(), weight: z.number() }),
      ),
      async handle({ caller, params, body: { text, group, except } }) {
        const of = await reviewedBy(caller, params);
        const uid = except === undefined ? "" : (await findCase(database, of, except)).uid;
        const { neighbours } = await learningPort(learningFor(of.tenant), { ...of, uid }).similar({
          node: of.node,
          text,
          group,
        });
        const items = neighbours.slice(0, MOST_NEIGHBOURS);
        return {
          items: items.map(({ id, text, label, similarity, weight }) => ({ id, text, label, similarity, weight })),
          next: null,
        };
      },
    }),
  ];
}
