import { type Command, InvalidArgumentError } from "commander";
import { ROLES, type Role } from "../../workflows/contract/temporal.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { configured, numberIn, printing, runs } from "./common/flags.ts";

const HOST = "where the HTTP server listens (default: 127.0.0.1); beyond loopback it needs sign-in";

function roles(text: string, earlier: Role[] = []): Role[] {
  const named = text.split(",").map((name) => name.trim());
  const unknown = named.find((name) => !(ROLES as string[]).includes(name));
  if (unknown !== undefined) throw new InvalidArgumentError(`"${unknown}" is not a role.${suggest(unknown, ROLES)}`);
  return [...new Set([...earlier, ...(named as Role[])])];
}

export function addServices(cli: Command): void {
  const services = (): Promise<typeof import("./services.ts")> => import("./services.ts");
  const service = (usage: string, description: string): Command =>
    configured(cli, usage, description)
      .option("--monitor-port <n>", "serve /healthz, /readyz and /metrics here", numberIn(0, 65535))
      .option("--monitor-host <address>", "where that listens (default: 127.0.0.1)");
  cli.commandsGroup("Running the engine:");
  service("dev", "run Temporal, the stores, all workers and the HTTP server, and deploy the definitions")
    .option("--data <dir>", "where everything is kept (default: .stepwell beside the configuration)")
    .option("--port <n>", "the HTTP port", numberIn(0, 65535))
    .option("--host <address>", HOST)
    .option("--temporal-port <n>", "Temporal's port; its Web UI is 1000 above", numberIn(1, 64535))
    .action(runs(services, "dev"));
  service("worker", "run workers")
    .option("--role <a,b>", `of ${ROLES.join(", ")} (default: all)`, roles)
    .action(runs(services, "worker"));
  service("serve", "run the HTTP server and the console")
    .option("--host <address>", HOST)
    .option("--port <n>", "the port", numberIn(0, 65535))
    .action(runs(services, "serve"));
  printing(cli, "doctor", "check each service and each model, and say how to mend what fails").action(
    runs(() => import("./doctor.ts"), "doctor"),
  );
  printing(cli, "erase <id>", "remove an ended instance and its descendants everywhere, for good").action(
    runs(() => import("./erase.ts"), "erase"),
  );
  printing(cli, "migrate", "bring the database's tables up to date, and count the instances on an older engine")
    .option("--check", "change nothing, and replay every open instance on this release's workflow code")
    .action(runs(() => import("./migrate.ts"), "migrate"));
}
