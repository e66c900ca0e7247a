import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { KnowledgeEntry } from "../../../workflows/contract/knowledge-entries.ts";
import { cache } from "../server/cache.ts";
import { post } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { go, pathTo, useAddress } from "../shell/address.tsx";

export type Changing<Body> = UseMutationResult<KnowledgeEntry, Error, Body>;

/** Posts under `/knowledge`, and then shows the entry that the server answers, which may be a successor. */
export function useChange<Body extends object>(segments: string[], onDone?: (sent: Body) => void): Changing<Body> {
  const { actor } = useMe();
  const { path, query } = useAddress();
  const refresh = (): Promise<void> => cache.invalidateQueries({ queryKey: ["knowledge"] });
  return useMutation({
    mutationFn: (body) => post<KnowledgeEntry>(["knowledge", ...segments], body, { actor }),
    async onSuccess(now, sent) {
      await refresh();
      onDone?.(sent);
      // Somebody who has gone on to another entry meanwhile stays there.
      if (location.pathname === path) go(pathTo(["knowledge", now.id], query), { replace: segments.length > 0 });
    },
    onError: refresh,
  });
}
