import { type Options, recordsOf } from "./common/connect.ts";
import { print } from "./common/output.ts";

export async function erase(id: string, options: Options): Promise<void> {
  const erased = await (await recordsOf(options)).erase(id);
  const late = erased.deleting ? ", which Temporal is still deleting" : "";
  print(options, erased, () => `erased ${id} (instances: ${erased.instances}, Temporal runs: ${erased.runs}${late})`);
}
