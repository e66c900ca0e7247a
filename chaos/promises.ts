/** What must hold for each order's money, messages and notices. Each check gives what it finds wrong. */
import { isFinalEvent } from "../workflows/contract/events.ts";
import type { JsonObject } from "../workflows/contract/json.ts";
import type { Evidence, Member } from "./evidence.ts";
import { REQUESTER } from "./orders.ts";

function timesFired(events: Member["events"], name: string): number {
  return events.filter(({ type, data }) => type === "handler.fired" && data.name === name).length;
}

/** It goes by what the bank did and the records say, and not by the undisturbed run, which could be wrong alike. */
export function moneyMovedAsApproved({ tree, deeds }: Evidence): string[] {
  const events = tree[0]?.events ?? [];
  const latest = (node: string): Member["events"][number] | undefined =>
    events.findLast((event) => event.type === "node.completed" && event.node === node);
  const [review, extract] = [latest("review"), latest("extract")];
  const [verdict, read] = [review, extract].map((event) => event?.data.output as JsonObject | undefined);
  const isApproved = verdict?.decision === "approve" && Number(review?.seq) > Number(extract?.seq);
  const due = isApproved && timesFired(events, "withdraw") === 0 ? [`${read?.amount} euros`] : [];
  const paid = deeds.filter(({ tool }) => tool === "pay").map(({ what }) => what);
  const own = tree.flatMap((member) =>
    member.events.filter(({ type, actor }) => type === "command.accepted" && actor === REQUESTER),
  );
  return [
    ...(paid.join() === due.join() ? [] : [`it paid [${paid}], and [${due}] was approved`]),
    ...own.map(({ seq }) => `the requester's own decision was accepted, in event ${seq}`),
  ];
}

export function messagesActedOnce({ tree, messages }: Evidence): string[] {
  return ["note", "withdraw"].flatMap((name) => {
    const [sent, fired] = [messages.filter((one) => one.name === name).length, timesFired(tree[0]?.events ?? [], name)];
    return sent === fired ? [] : `${name} was sent ${sent} times, and acted ${fired} times`;
  });
}

export function everybodyWasTold({ tree, heard }: Evidence): string[] {
  return tree.flatMap(({ id, parent, events }) => [
    ...events
      .filter(({ type }) => type === "task.opened" || (isFinalEvent(type) && parent === null))
      .filter(({ seq }) => !heard.webhooks.has(`${id} ${seq}`))
      .map(({ type, seq }) => `no webhook came for ${type}, event ${seq} of ${id}`),
    ...(parent !== null || heard.endings.has(id) ? [] : [`the channel was not told that ${id} has ended`]),
  ]);
}

export function olderOrdersCrossed({ wasHandedOver }: Evidence): string[] {
  return wasHandedOver === false ? ["it did not begin on the sealed engine and end on today's"] : [];
}
