import type { ValueStore } from "../../workflows/context/values.ts";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { paths, VALUE_MEDIA_TYPE } from "../../workflows/contract/files.ts";
import { type FileSystem, sha256Of } from "./file-system.ts";

/** Runs a store operation, perhaps more than once, as `untilAvailable` does. */
type Retrying = <T>(operation: () => Promise<T>) => Promise<T>;

/** Large values as files, each named by its hash. */
export function valueStoreOf(
  files: FileSystem,
  mostBytes: number,
  retrying: Retrying = (operation) => operation(),
): ValueStore {
  return {
    async put(value) {
      const bytes = Buffer.from(JSON.stringify(value));
      if (bytes.length > mostBytes)
        throw new StepwellError("TOO_LARGE", `A value has ${bytes.length} bytes, and the limit is ${mostBytes}.`);
      return retrying(() =>
        files.write({ path: paths.value(files.instance.id, sha256Of(bytes)), bytes, mediaType: VALUE_MEDIA_TYPE }),
      );
    },
    async get({ sha256 }) {
      const { bytes } = await retrying(() => files.read(paths.value(files.instance.id, sha256)));
      return parseBytes(bytes);
    },
  };
}

export function parseBytes<T>(bytes: Uint8Array): T {
  return JSON.parse(new TextDecoder().decode(bytes));
}
