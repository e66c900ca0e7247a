/** Takes a signed webhook. Nothing of a delivery is parsed or stored until its signature has been checked. */
import type { Context } from "hono";
import type { TriggerSettings } from "../../infra/config/triggers.ts";
import { receiptSchema } from "../../workflows/contract/deliveries.ts";
import { hasCode, isStepwellError, StepwellError } from "../../workflows/contract/errors.ts";
import { own } from "../../workflows/contract/json.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { readSignature } from "../sdk/delivery-signature.ts";
import type { Allowances } from "./allowances.ts";
import { bytesOf } from "./requests.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";
import { take } from "./trigger-action.ts";
import { contentOf } from "./trigger-content.ts";
import { checkTemplates, Mapping } from "./trigger-mapping.ts";
import { StoredReceipt } from "./trigger-receipts.ts";

const RETRY_SECONDS = "5";

export function triggerRoute(given: Services, allowances: Allowances): Route {
  const { triggers, calendars, signingKeys } = given.configuration;
  checkTemplates(triggers);
  // The delivery's signature vouches for the actor, also on a server without sign-in.
  const services = { ...given, stepwell: given.stepwell.signingWith(signingKeys[0]) };
  return route({
    method: "post",
    path: "/hooks/{name}",
    summary: "Deliver a webhook to a configured trigger. It must be signed with that trigger's secret",
    access: "public",
    reads: ["application/json", "multipart/form-data"],
    returns: receiptSchema,
    async handle({ context, params: { name } }) {
      const { settings, bytes, signedId } = await verified(context, name, own(triggers, name)).catch((error) => {
        allowances.spendStranger(context);
        throw error;
      });
      const { actor, tenant } = settings;
      context.set("caller", { actor, tenant });
      allowances.spend(context, { actor, tenant });
      try {
        const { headers } = context.req.raw;
        const content = await contentOf(bytes, headers.get("content-type") ?? "");
        const mapping = new Mapping(settings, content, headers, calendars);
        if (!mapping.isWanted()) return { outcome: "ignored" as const };
        const receipt = new StoredReceipt(services.stores.database, tenant, name, mapping.deliveryId(signedId));
        return await take(services, { settings, content, mapping, receipt });
      } catch (error) {
        if (hasCode(error, "UNAVAILABLE", "BUSY")) context.header("retry-after", RETRY_SECONDS);
        // Few senders show anybody the answer. Its message may quote the body, so only the code is logged.
        if (isStepwellError(error))
          services.logger.warn({ trigger: name, code: error.code }, "A delivery was not taken");
        throw error;
      }
    },
  });
}

async function verified(
  context: Context,
  name: string,
  settings: TriggerSettings | undefined,
): Promise<{ settings: TriggerSettings; bytes: Uint8Array; signedId: string | undefined }> {
  if (!settings) throw new StepwellError("NOT_FOUND", `There is no trigger "${excerpt(name, 100)}".`);
  const signed = readSignature(settings.signature, context.req.raw.headers);
  const bytes = await bytesOf(context, settings.bodyBytes);
  signed.verify([settings.secret].flat(), bytes);
  return { settings, bytes, signedId: signed.id };
}
