import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { isStepwellError } from "../../../workflows/contract/errors.ts";

const RETRIES = 2;

/** Whether the same request may well succeed a moment later. */
export function isPassing(error: unknown): boolean {
  return isStepwellError(error) && ["OFFLINE", "UNAVAILABLE", "BUSY"].includes(error.code);
}

export function noticeSignOut(error: unknown): void {
  // A renewal that is under way must not be begun again: a provider ends the grant if a refresh token is used twice.
  if (isStepwellError(error) && error.code === "UNAUTHENTICATED")
    void cache.invalidateQueries({ queryKey: ["me"] }, { cancelRefetch: false });
}

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    // The server may be on this very machine, so the browser's being offline says nothing.
    queries: { networkMode: "always", staleTime: 1000, retry: (count, error) => count < RETRIES && isPassing(error) },
    mutations: { networkMode: "always" },
  },
});
