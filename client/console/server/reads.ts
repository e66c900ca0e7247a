/** What the pages read. All that concerns one instance is cached under `["instance", id]`, and refreshed together. */
import {
  skipToken,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import type { Layers, Status } from "../../../workflows/contract/instance.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { Page, TaskRow } from "../../../workflows/contract/records.ts";
import type { ProcessSummary, ProcessView, TaskView } from "../../server/read-models/shapes.ts";
import type { Query } from "../shell/address.tsx";
import { get } from "./request.ts";
import { useMe } from "./session.ts";

/** How often a list, which has no stream of its own, is read again while its tab is in view. */
export const REFRESH_MS = 3000;
const PAGE_SIZE = 50;

export type List<Item> = UseInfiniteQueryResult<Item[]>;

export function useList<Item>(segments: string[], query: Query = {}, key: string[] = segments): List<Item> {
  return useInfiniteQuery({
    queryKey: [...key, query],
    queryFn: ({ pageParam }) => get<Page<Item>>(segments, { limit: PAGE_SIZE, ...query, after: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) => REFRESH_MS * (state.data?.pages.length ?? 1),
  });
}

export function useInbox(whose: "mine" | "all"): List<TaskRow> {
  const { actor } = useMe();
  return useList(["tasks"], { actor: whose === "mine" ? actor : undefined });
}

export function useStatus(id: string): UseQueryResult<Status & { result?: Json; partial?: true }> {
  return useQuery({ queryKey: ["instance", id, "status"], queryFn: () => get<Status>(["instances", id]) });
}

export function useTask(instance: string, task: string): UseQueryResult<TaskView> {
  return useQuery({
    queryKey: ["instance", instance, "tasks", task],
    queryFn: () => get<TaskView>(["instances", instance, "tasks", task]),
    refetchInterval: ({ state }) => state.data?.state === "open" && REFRESH_MS,
  });
}

export function useLayers(id: string, visit: number | null): UseQueryResult<Layers> {
  return useQuery({
    queryKey: ["layers", id, visit],
    queryFn: visit === null ? skipToken : () => get<Layers>(["instances", id, "context"], { visit }),
  });
}

/** Without a version, the latest. */
export function useProcess(name: string | undefined, version?: number | null): UseQueryResult<ProcessView> {
  return useQuery({
    queryKey: ["process", name, version ?? null],
    queryFn: name === undefined ? skipToken : () => get<ProcessView>(["processes", name], { version }),
    staleTime: 60_000,
  });
}

export function useProcesses(): UseQueryResult<ProcessSummary[]> {
  return useQuery({
    queryKey: ["processes"],
    queryFn: async () => (await get<Page<ProcessSummary>>(["catalogue"])).items,
  });
}
