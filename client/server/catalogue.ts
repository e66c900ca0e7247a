/** The routes that list and deploy definitions. */

import { z } from "zod";
import { checkingFor, definitionsOf, loadDefinition } from "../../infra/config/processes.ts";
import { type Route, route } from "./route.ts";
import { deploymentSchema, pageOf, processRowSchema } from "./schemas.ts";
import type { Services } from "./services.ts";

const DEPLOYMENT_BYTES = 16 * 1024 * 1024;

export function catalogueRoutes(services: Services): Route[] {
  const { definitions, configuration } = services;
  return [
    route({
      method: "get",
      path: "/processes",
      summary: "The latest version of each definition",
      access: "tenant",
      returns: pageOf(processRowSchema),
      handle: async () => ({ items: await definitions.list(), next: null }),
    }),

    route({
      method: "post",
      path: "/processes",
      summary: "Deploy definitions, all or none",
      access: "operator",
      body: z.strictObject({ definitions: z.array(z.unknown()) }),
      bodyBytes: Math.max(DEPLOYMENT_BYTES, configuration.http.bodyBytes),
      returns: pageOf(deploymentSchema),
      async handle({ body }) {
        const others = [...body.definitions, ...(await definitions.list()).map(({ name }) => ({ name }))];
        // With no way to read text, a `{ file }` is refused: a caller must not get at this machine's files.
        const loaded = body.definitions.map((source, at) =>
          loadDefinition(`definitions[${at}]`, source, checkingFor(configuration, others)),
        );
        return { items: await definitions.deploy(definitionsOf(loaded)), next: null };
      },
    }),
  ];
}
