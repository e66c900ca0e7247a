import type { Configuration } from "../../infra/config/configuration.ts";
import { servedAt } from "../../infra/config/model.ts";
import { startScriptedModel } from "../testing/scripted/scripted-model.ts";
import type { Teardown } from "./teardown.ts";

/** Serves each model that has a `script` over HTTP, and points the configuration at it. */
export async function serveScripts(
  configuration: Configuration,
  teardown: Teardown,
  notify: (line: string) => void,
): Promise<Configuration> {
  const models = { ...configuration.models };
  for (const [name, { script, ...settings }] of Object.entries(models)) {
    if (!script) continue;
    const { baseURL, stop } = await startScriptedModel(script);
    teardown.add(stop);
    models[name] = servedAt(baseURL, settings);
    notify(`The model "${name}" is scripted: its answers come from the configuration, not from a language model.`);
  }
  return { ...configuration, models };
}
