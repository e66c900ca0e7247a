import { StepwellError } from "../../workflows/contract/errors.ts";
import { VALUE_MEDIA_TYPE } from "../../workflows/contract/files.ts";
import { excerpt } from "../../workflows/contract/text.ts";

const NAME_BYTES = 512;

/** For a file that a tool, a model or a caller names. Throws `INVALID_INPUT`. */
export function checkNameAndType(name: string, mediaType: string): void {
  const quoted = (text: string): string => JSON.stringify(excerpt(text, 100));
  const isPlain = name.split("/").every((segment) => /^[^\\\p{Cc}\p{Cs}]+$/u.test(segment) && !/^\.\.?$/.test(segment));
  if (!isPlain || Buffer.byteLength(name) > NAME_BYTES) {
    throw new StepwellError(
      "INVALID_INPUT",
      `${quoted(name)} is not a relative file name of at most ${NAME_BYTES} bytes.`,
    );
  }
  if (mediaType === VALUE_MEDIA_TYPE || !/^[\w.+-]+\/[ -~]{1,200}$/.test(mediaType)) {
    throw new StepwellError("INVALID_INPUT", `${quoted(mediaType)} cannot be a file's media type.`);
  }
}
