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
import type { InstanceRow, Page, TaskRow } from "../../../workflows/contract/records.ts";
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

export function useInbox(): List<TaskRow> {
  return useList(["tasks"], { actor: useMe().actor });
}

/** What the lists know of an instance. Its descendants' charges and incidents are no events of its own. */
export function useRecord(id: string): UseQueryResult<InstanceRow> {
  return useQuery({
    queryKey: ["instance", id, "record"],
    queryFn: () => get<InstanceRow>(["instances", id, "record"]),
    refetchInterval: ({ state }) => state.data?.closedAt === null && REFRESH_MS,
  });
}

export function useStatus(id: string): UseQueryResult<Status & { result?: Json; partial?: true }> {
  return useQuery({ queryKey: ["instance", id, "status"], queryFn: () => get<Status>(["instances", id]) });
}

export function useTask(instance: string, task: string): UseQueryResult<TaskView> {
  const { actor } = useMe();
  return useQuery({
    queryKey: ["instance", instance, "tasks", task, actor],
    queryFn: () => get<TaskView>(["instances", instance, "tasks", task], { actor }),
    refetchInterval: ({ state: { data } }) => (data?.state === "open" || data?.may.retract === true) && REFRESH_MS,
  });
}

export function useLayers(id: string, visit: number | null): UseQueryResult<Layers> {
  return useQuery({
    queryKey: ["layers", id, visit],
    queryFn: visit === null ? skipToken : () => get<Layers>(["instances", id, "context"], { visit }),
  });
}

/** Without a version, the latest. That may change at any time, so it is never taken from an earlier page. */
export function useProcess(name: string | undefined, version?: number | null): UseQueryResult<ProcessView> {
  return useQuery({
    queryKey: ["process", name, version ?? null],
    queryFn: name === undefined ? skipToken : () => get<ProcessView>(["processes", name], { version }),
    ...(version ? { staleTime: 60_000 } : { gcTime: 0, refetchInterval: 5 * REFRESH_MS }),
  });
}

export function useProcesses(): UseQueryResult<ProcessSummary[]> {
  return useQuery({
    queryKey: ["processes"],
    queryFn: async () => (await get<Page<ProcessSummary>>(["catalogue"])).items,
    refetchInterval: 5 * REFRESH_MS,
  });
}
