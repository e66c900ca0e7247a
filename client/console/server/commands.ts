import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import type { Answer, CommandName } from "../../../workflows/contract/commands.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { cache, isPassing } from "./cache.ts";
import { post, randomId } from "./request.ts";
import { useMe } from "./session.ts";

/** The records follow a command by up to a second, so they are read again after that too. */
const RECORDS_LAG_MS = 1100;

export type Order = { command: CommandName | "cancel" } & Record<string, unknown>;
export type Sender = UseMutationResult<Answer, Error, Order>;

/** An order whose answer was lost keeps its `commandId` when it is sent again, and so counts once. */
export function useCommand(instance: string): Sender {
  const { actor } = useMe();
  const unanswered = useRef<{ order: string; commandId: string }>(undefined);
  return useMutation({
    mutationFn({ command, ...body }: Order) {
      const order = JSON.stringify([instance, command, actor, body]);
      if (unanswered.current?.order !== order) unanswered.current = { order, commandId: randomId() };
      const { commandId } = unanswered.current;
      return post<Answer>(
        ["instances", instance, command],
        command === "cancel" ? { actor } : { ...body, actor, commandId },
      );
    },
    onSettled(_answer, error) {
      if (!isPassing(error)) unanswered.current = undefined;
      refreshAfterCommand();
    },
  });
}

export function refreshAfterCommand(): void {
  const refresh = (): void => {
    for (const queryKey of [["tasks"], ["instance"]]) void cache.invalidateQueries({ queryKey });
  };
  refresh();
  setTimeout(refresh, RECORDS_LAG_MS);
}

export function newInstanceId(process: string): string {
  return `${process}-${randomId(5)}`;
}

/**
 * The page chooses the id, so that a start whose answer was lost can be sent again without starting a second. Without a
 * version, the server takes the latest. `idOf` is for a page that keeps the id across a reload.
 */
export function useStart(
  name: string,
  version: number | undefined,
  onStarted: (id: string) => void,
  idOf?: () => string,
): UseMutationResult<{ id: string }, Error, Json | undefined> {
  const actor = useMe().actor ?? undefined;
  const own = useRef(newInstanceId(name));
  const process = version === undefined ? name : `${name}@${version}`;
  return useMutation({
    mutationFn: (input) => post(["instances"], { id: idOf?.() ?? own.current, process, input, actor }),
    onSuccess({ id }) {
      own.current = newInstanceId(name);
      onStarted(id);
    },
  });
}
