/** From the seats that an event concerns to the people behind them. */
import { substituteAt } from "../../activities/logic/effects/people.ts";
import type { Directory, Profile } from "../../workflows/contract/people.ts";
import { fills, isExcluded } from "../../workflows/engine/core/rights.ts";
import { isUserId } from "../../workflows/engine/core/tasks.ts";
import type { News, TaskFacts } from "./news.ts";

/** A larger role is named, but its members are not told one by one. */
export const MOST_MEMBERS = 500;

export interface Reader extends Pick<Profile, "name" | "email" | "language" | "away" | "timeZone"> {
  id: string;
  roles: string[];
  /** Whom they stand in for, unless they are awaited themselves. */
  standsInFor?: Reader;
}

export interface Audience {
  readers: Reader[];
  /** `anyone`, and the roles whose members cannot be listed or are too many. */
  crowds: string[];
}

async function readerOf(directory: Directory, id: string): Promise<Reader> {
  const { name, email, language, away, timeZone, roles = [] } = (await directory.get(id)) ?? {};
  return { id, name, email, language, away, timeZone, roles };
}

/** Leaves out whoever is no longer awaited, so that nobody is called to a task that was settled during an outage. */
export async function audienceOf(news: News, directory: Directory, now: number): Promise<Audience> {
  if (news.occasion === "ended") {
    const { startedBy } = news.instance;
    return { readers: startedBy === null ? [] : [await readerOf(directory, startedBy)], crowds: [] };
  }
  const { task, seats } = news;
  const isBarred = (reader: Reader): boolean => isExcluded({ exclude: task.excluded }, reader);
  if (news.occasion === "copied") {
    // Somebody who is barred sees the task only if `cc` names them by id.
    const { readers, crowds } = await behind(seats, directory);
    const isCopied = (one: Reader): boolean => (isBarred(one) ? seats.includes(one.id) : !isAssignee(task, one));
    return { readers: readers.filter(isCopied), crowds };
  }
  if (!task.isOpen) return { readers: [], crowds: [] };
  const found = await behind(
    seats.filter((seat) => isUserId(seat) || task.assignees.includes(seat)),
    directory,
  );
  const awaited = found.readers.filter((reader) => isAssignee(task, reader) && !isBarred(reader));
  const readers = new Map(awaited.map((reader) => [reader.id, reader]));
  for (const absent of awaited) {
    const id = substituteAt(absent, now);
    if (id === undefined || readers.has(id)) continue;
    const substitute = await readerOf(directory, id);
    if (!isBarred(substitute)) readers.set(id, { ...substitute, standsInFor: absent });
  }
  return { readers: [...readers.values()], crowds: found.crowds };
}

function isAssignee({ assignees }: TaskFacts, reader: Reader): boolean {
  return assignees.some((seat) => fills(reader, seat));
}

async function behind(seats: string[], directory: Directory): Promise<Audience> {
  const ids = new Set(seats.filter(isUserId));
  const crowds: string[] = [];
  for (const seat of seats.filter((one) => !isUserId(one))) {
    const members = seat === "anyone" ? undefined : await directory.members?.(seat.slice("role:".length));
    if (!members || members.length > MOST_MEMBERS) crowds.push(seat);
    else for (const id of members) ids.add(id);
  }
  return { readers: await Promise.all([...ids].map((id) => readerOf(directory, id))), crowds };
}
