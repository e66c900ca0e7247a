/** Many commands to one instance: all at once, and one after another. */
import { compared, type Row, race } from "./measure.ts";
import type { Rig } from "./rig.ts";

const COMMANDS = 100;

export async function commands({ stepwell }: Rig): Promise<Row[]> {
  /** Each round has an instance of its own, which keeps the messages for a wait that it has not reached. */
  async function round(sendAll: (send: () => Promise<void>) => Promise<unknown>): Promise<void> {
    const instance = await stepwell.start("mailbox");
    await instance.nextTask();
    await sendAll(async () => {
      const answer = await instance.message({ name: "note", actor: "ann" });
      if (!answer.ok) throw new Error(`A command was refused: ${answer.message}`);
    });
  }
  const { together, inTurn } = await race({
    together: () => round((send) => Promise.all(Array.from({ length: COMMANDS }, send))),
    inTurn: () =>
      round(async (send) => {
        for (let sent = 0; sent < COMMANDS; sent++) await send();
      }),
  });
  const what = `${COMMANDS} commands to one instance at once, all accepted`;
  return [compared(what, "ms", together, ["one after another", inTurn], [0, 1])];
}
