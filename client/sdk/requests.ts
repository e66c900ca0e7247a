/** What the clients of the HTTP server share. */

/** Who is asking, for a server without sign-in or a key that acts for people. */
export type Claims = { tenant?: string | undefined; actor?: string | undefined };

export function jsonRequest(method: string, body?: object, headers: Record<string, string> = {}): RequestInit {
  return { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}
