import { setTimeout as delay } from "node:timers/promises";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { isClosed } from "../../workflows/contract/instance.ts";
import { type Options, recordsOf } from "./common/connect.ts";
import { print, say } from "./common/output.ts";
import { adviceFor, fittedTo, foldedAt, treeOf, treeText } from "./tree-view.ts";

const REFRESH_MS = 1000;

export async function tree(id: string, options: Options & { follow?: boolean; depth?: number }): Promise<void> {
  const { stdout } = process;
  const isScreen = stdout.isTTY && !options.json && process.env.TERM !== "dumb";
  const { follow = isScreen, depth = Number.POSITIVE_INFINITY } = options;
  const records = await recordsOf(options);
  for (let shown = ""; ; await delay(REFRESH_MS)) {
    const [root, ...others] = await records.tree(id);
    if (!root) throw new StepwellError("NOT_FOUND", `There is no instance "${id}".`);
    const whole = treeOf([root, ...others]);
    const advice = adviceFor([root, ...others]);
    const asked = foldedAt(whole, depth);
    if (!follow) return print(options, asked, () => treeText(asked) + advice);

    const isLast = isClosed(root.status);
    // What has scrolled off the screen cannot be drawn over.
    const view = isScreen && !isLast ? fittedTo(whole, (stdout.rows || 24) - (advice ? 2 : 1), depth) : asked;
    const frame = options.json ? JSON.stringify(view) : treeText(view) + advice;
    if (frame !== shown) {
      if (isScreen) redraw(shown, frame, isLast);
      else say(shown && !options.json ? `\n${frame}` : frame);
    }
    if (isLast) return;
    shown = frame;
  }
}

/** Until the last frame long lines are cut, not wrapped, so that a frame takes as many rows as it has lines. */
function redraw(shown: string, frame: string, isLast: boolean): void {
  const erase = shown && `\x1b[${shown.split("\n").length}F\x1b[J`;
  process.stdout.write(isLast ? `${erase}${frame}\n` : `${erase}\x1b[?7l${frame}\x1b[?7h\n`);
}
