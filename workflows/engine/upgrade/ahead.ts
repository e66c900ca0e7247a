/** An expression that lies ahead must not read null only because the instance began on an older version. */
import { StepwellError } from "../../contract/errors.ts";
import { listed } from "../../contract/text.ts";
import { onwardFrom } from "../../definition/graph.ts";
import { nodeOf, variablesOf } from "../../definition/lookup.ts";
import type { Definition } from "../../definition/schema.ts";
import { citedBy, sitesOf } from "../../definition/sites.ts";
import type { Fit } from "./fit.ts";
import { renamed } from "./rename.ts";

/** `standing` has the new ids of the nodes at which work stands. Throws `INVALID_TARGET`. */
export function checkAhead(old: Definition, next: Definition, fit: Fit, standing: string[]): void {
  const ahead = onwardFrom(next, standing);
  const known = Object.keys(old.nodes).map((id) => renamed(fit, id));
  const held = variablesOf(old).map((name) => renamed({ renamed: fit.vars ?? {} }, name));
  const gone = held.filter((name) => !variablesOf(next).includes(name));
  const refuse = (id: string, path: string, why: string): never => {
    throw new StepwellError("INVALID_TARGET", `"${id}" reads ${path}, ${why}.`);
  };

  for (const id of ahead) {
    for (const [root, name] of citedBy(sitesOf(nodeOf(next, id)))) {
      if (name === undefined) continue;
      if (root === "nodes" && !known.includes(name) && !ahead.has(name))
        refuse(
          id,
          `nodes.${name}`,
          "which this instance has passed and will never run. Send it back to before there, or leave it on its version",
        );
      if (root !== "vars" || held.includes(name)) continue;
      if (gone.length > 0)
        refuse(id, `vars.${name}`, `which is new, while ${listed(gone)} is gone. If one is the other, say so in map`);
      const [setter] =
        Object.entries(next.nodes).find(([other, { set = {} }]) => name in set && !ahead.has(other)) ?? [];
      if (setter)
        refuse(
          id,
          `vars.${name}`,
          `which "${setter}" sets, and this instance has passed that. Send it back to before there, or leave it on its version`,
        );
    }
  }
}
