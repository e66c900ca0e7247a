import { type Command, InvalidArgumentError, Option } from "commander";
import { actor, json, printing, runs } from "./common/flags.ts";

function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const given = text.split(",").map((pair) => pair.split("=").map((id) => id.trim()));
  if (given.some((pair) => pair.length !== 2 || pair.includes("")))
    throw new InvalidArgumentError("It must read OLD=NEW.");
  return { ...earlier, ...Object.fromEntries(given) };
}

export function addChanges(cli: Command): void {
  const schedules = (): Promise<typeof import("./schedules.ts")> => import("./schedules.ts");
  cli.commandsGroup("Upgrades and schedules:");
  printing(cli, "upgrade <process> [ids...]", "move running instances to the latest version, or to PROCESS@N")
    .addOption(actor().makeOptionMandatory())
    .option("--map <old=new>", "a node that has another id in the new version", pairs)
    .option("--dry-run", "only say which instances can move, and why the others cannot")
    .option("--tenant <id>", "only this tenant's")
    .option("--comment <text>", "why")
    .action(runs(() => import("./upgrade.ts"), "upgrade"));
  printing(cli, "schedule <process>", "start a process on a Temporal Schedule")
    .addOption(new Option("--cron <expression>", 'such as "0 9 * * MON-FRI"').conflicts("every"))
    .option("--every <duration>", "such as 15m")
    .addOption(new Option("--time-zone <name>", "for --cron (default: UTC)").conflicts("every"))
    .addOption(
      new Option("--overlap <rule>", "while the last instance is still open")
        .choices(["allow", "skip", "queue"])
        .default("allow"),
    )
    .option("--input <json>", "the input, or @FILE", json)
    .option("--id <id>", "the schedule's id (default: the process's name)")
    .option("--tenant <id>", "its instances' tenant")
    .addOption(actor())
    .action(runs(schedules, "schedule"));
  printing(cli, "schedules", "list the schedules").action(runs(schedules, "schedules"));
  printing(cli, "unschedule <id>", "delete a schedule").action(runs(schedules, "unschedule"));
}
