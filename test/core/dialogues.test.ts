import { expect, it } from "vitest";
import { processOf, readSample } from "../../bench/dialogues-data.ts";
import { fromLabels, roomAsked } from "../../bench/dialogues-labels.ts";
import { replay } from "../../bench/dialogues-replay.ts";

const data = process.env.STEPWELL_DATA;
if (!data) console.warn("SKIPPED: the Schema-Guided Dialogue replay needs STEPWELL_DATA (see docs/conversations.md).");

it.skipIf(!data)(
  "100 dialogues, with a model scripted from their labels, end with the labelled values and leak nothing",
  async () => {
    const sample = readSample(data);
    expect(sample.dialogues).toHaveLength(100);
    let ownSeen = 0;
    for (const dialogue of sample.dialogues) {
      const { owners, model: labelled } = fromLabels(dialogue);
      const model = (call, index) => {
        const { messages } = call;
        const room = roomAsked(call);
        const whole = JSON.stringify(messages);
        for (const [earlier, { text }] of dialogue.turns.slice(0, index).entries()) {
          const isSeen = whole.includes(`[${earlier}] `);
          if (owners[earlier].includes(room))
            ownSeen += Number(isSeen && messages.some(({ content }) => content.includes(text)));
          else if (isSeen) throw new Error(`${dialogue.id}: ${room ?? "the router"} is shown turn ${earlier}`);
        }
        return labelled(call, index);
      };
      // Each message is numbered, since people say the same words in different rooms.
      const { routes, values } = await replay(
        sample,
        dialogue,
        ({ text }, index) => `[${index}] ${text}`,
        model,
        processOf(sample, true),
      );

      for (const [index, room] of routes.entries()) expect(Object.keys(dialogue.turns[index].labels)).toContain(room);
      expect(Object.keys(values).sort()).toEqual(Object.keys(dialogue.labels).sort());
      for (const [room, slots] of Object.entries(dialogue.labels)) {
        const expected = Object.entries(slots).map(([slot, all]) => [slot, expect.toBeOneOf(all)]);
        expect(values[room], `${dialogue.id} ${room}`).toEqual(Object.fromEntries(expected));
      }
    }
    // The search does find a transcript where there should be one.
    expect(ownSeen).toBeGreaterThan(1000);
  },
  180_000,
);
