import { expect, it } from "vitest";
import { readSample } from "../../bench/dialogues-data.ts";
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
      const told = {};
      /** For each turn, the rooms that took it. */
      const owners = dialogue.turns.map(() => []);
      const news = (room, index) =>
        Object.entries(dialogue.turns[index].labels[room]).filter(([slot, all]) => !all.includes(told[room]?.[slot]));

      const model = ({ messages, prompt, output }, index) => {
        const waiting = Object.keys(dialogue.turns[index].labels).filter((room) => !owners[index].includes(room));
        const room = /the room "(\w+)"/.exec(messages[0].content)?.[1];
        const whole = JSON.stringify(messages);
        for (const [earlier, { text }] of dialogue.turns.slice(0, index).entries()) {
          const isSeen = whole.includes(`[${earlier}] `);
          if (owners[earlier].includes(room)) ownSeen += Number(isSeen && prompt.includes(text));
          else if (isSeen) throw new Error(`${dialogue.id}: ${room ?? "the router"} is shown turn ${earlier}`);
        }
        if (output.properties.intent)
          return { intent: waiting.find((one) => news(one, index).length > 0) ?? waiting[0] };
        if (!waiting.includes(room)) return { offTopic: true, fields: {} };
        const fields = Object.fromEntries(news(room, index).map(([slot, [value]]) => [slot, value]));
        told[room] = { ...told[room], ...fields };
        owners[index].push(room);
        return { offTopic: false, fields, partlyOffTopic: waiting.length > 1 };
      };
      // Each message is numbered, since people say the same words in different rooms.
      const { routes, values } = await replay(sample, dialogue, ({ text }, index) => `[${index}] ${text}`, model);

      for (const [index, room] of routes.entries()) expect(Object.keys(dialogue.turns[index].labels)).toContain(room);
      expect(Object.keys(values).sort()).toEqual(Object.keys(dialogue.labels).sort());
      for (const [room, slots] of Object.entries(dialogue.labels)) {
        const labelled = Object.entries(slots).map(([slot, all]) => [slot, expect.toBeOneOf(all)]);
        expect(values[room], `${dialogue.id} ${room}`).toEqual(Object.fromEntries(labelled));
      }
    }
    // The search does find a transcript where there should be one.
    expect(ownSeen).toBeGreaterThan(1000);
  },
  180_000,
);
