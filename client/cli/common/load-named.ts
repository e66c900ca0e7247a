import type { Configuration } from "../../../infra/config/configuration.ts";
import {
  checkingFor,
  dataFilesIn,
  type Loaded,
  loadDefinitionFile,
  loadProcesses,
} from "../../../infra/config/processes.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";

/** The named files, or else the configuration's own. With no configuration file, tools and models are not checked. */
export function loadNamed(files: string[], configuration: Configuration): Loaded[] {
  const checking = configuration.file
    ? checkingFor(configuration, files.flatMap(dataFilesIn))
    : { limits: configuration.limits };
  const loaded =
    files.length > 0
      ? files.flatMap(dataFilesIn).map((file) => loadDefinitionFile(file, checking))
      : loadProcesses(configuration);
  if (loaded.length > 0) return loaded;
  throw new StepwellError(
    "NOT_FOUND",
    "No definition was found. Name a file, or set `processes` in the configuration.",
  );
}
