import { defineConfig } from "../../client/index.ts";
import { scriptedModel } from "./scripted-model.ts";

/** Where the insurer's neighbours are, and the secrets that it shares with them. */
export interface Neighbours {
  insurerUrl: string;
  bankUrl: string;
  bankToken: string;
  bankSecret: string;
  portalSecret: string;
  smtpPort: number;
}

const hasModel = Boolean(process.env.OPENAI_API_KEY || process.env.OPENAI_BASE_URL);

export function claimsConfig(neighbours: Neighbours): ReturnType<typeof defineConfig> {
  const { insurerUrl, bankUrl, bankToken, bankSecret, portalSecret, smtpPort } = neighbours;
  // The portal's triggers share a secret, so each checks in the signed body that a delivery is meant for it.
  const portal = { secret: portalSecret, actor: "portal", actsFor: "{{ body.customer }}" };
  const toClaim = { process: "claim", key: "{{ body.claimNo }}" };
  return defineConfig({
    processes: "processes",
    models: { default: hasModel ? { pdf: "text" } : { script: scriptedModel, pdf: "text" } },
    people: {
      customer: { roles: ["customer"], email: "customer@example.com", language: "zh" },
      handler: { roles: ["handler"], email: "handler@example.com", manager: "lead" },
      lead: { email: "lead@example.com" },
      head: { roles: ["head-of-claims"], email: "head@example.com" },
      cfo: { roles: ["cfo"], email: "cfo@example.com" },
      director: { roles: ["director"], email: "director@example.com" },
      ops: { roles: ["admin"], email: "ops@example.com" },
      bank: {},
    },
    calendars: { default: { holidays: ["2030-10-03", "2030-12-24..2030-12-26"] } },
    openapi: {
      insurer: { spec: "insurer.openapi.yaml", baseURL: insurerUrl },
      bank: { spec: "bank.openapi.yaml", baseURL: bankUrl, auth: { bearer: bankToken }, idempotent: true },
    },
    triggers: {
      claims: {
        ...portal,
        start: {
          process: "claim",
          input: { claimNo: "{{ body.claimNo }}", policyNo: "{{ body.policyNo }}", files: "{{ files }}" },
        },
        when: 'body.kind == "claim"',
      },
      documents: {
        ...portal,
        message: { ...toClaim, name: "documents", data: { files: "{{ files }}" } },
        when: 'body.kind == "documents"',
      },
      withdrawals: { ...portal, message: { ...toClaim, name: "withdraw" }, when: 'body.kind == "withdrawal"' },
      bank: {
        secret: bankSecret,
        signature: { header: "x-signature" },
        actor: "bank",
        message: { process: "claim", key: "{{ body.reference }}", name: "paid" },
      },
    },
    notify: { email: { host: "127.0.0.1", port: smtpPort, from: "Claims <claims@example.com>" } },
  });
}
