/** For `stepwell validate` and `stepwell test`, which reach no service. `demo.ts` gives the running stand-ins instead. */
import { randomUUID } from "node:crypto";
import { claimsConfig } from "./settings.ts";

const { env } = process;

export default claimsConfig({
  insurerUrl: env.INSURER_URL ?? "https://insurer.example",
  bankUrl: env.BANK_URL ?? "https://bank.example",
  bankToken: env.BANK_TOKEN ?? randomUUID(),
  bankSecret: env.BANK_SECRET ?? randomUUID(),
  portalSecret: env.PORTAL_SECRET ?? randomUUID(),
  smtpPort: Number(env.SMTP_PORT ?? 25),
});
