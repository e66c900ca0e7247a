import { type Options, recordsOf } from "./common/connect.ts";
import { print } from "./common/output.ts";

export async function erase(id: string, options: Options): Promise<void> {
  const erased = await (await recordsOf(options)).erase(id);
  const late = erased.deleting ? ", which Temporal is still deleting" : "";
  const remains = Object.entries(erased.remains).flatMap(([kind, ids]) =>
    ids.length > 0
      ? `Its words may stay in these ${kind === "knowledge" ? "knowledge entries" : kind}: ${ids.join(", ")}`
      : [],
  );
  const done = `erased ${id} (instances: ${erased.instances}, Temporal runs: ${erased.runs}${late})`;
  print(options, erased, () => [done, ...remains].join("\n"));
}
