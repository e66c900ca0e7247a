/** Tells a request that may have arrived from one that provably never left, by the error that an HTTP client threw. */

/** Errors of Node, undici, axios and got, and the exception classes of Java and Python. */
const NEVER_LEFT =
  /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT|ERR_INVALID_URL|ERR_TLS_\w+|\w*CERT_\w+|UNABLE_TO_VERIFY_\w+|connect ETIMEDOUT|ConnectException|UnknownHostException|\w*ConnectTimeout\w*|ConnectionRefusedError|ConnectError|Connection refused|bad port)\b/;
const MAY_HAVE_ARRIVED =
  /\b(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|ESOCKETTIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT|ABORTED)|ERR_STREAM_PREMATURE_CLOSE|ERR_HTTP2_\w+|DEADLINE_EXCEEDED|AbortError|\w*Timeout(Error|Exception)|(Read|Write)Timeout|SocketException|\w*Connection(Reset|Aborted)?Error|BrokenPipeError|RemoteDisconnected|RemoteProtocolError|ReadError)\b|socket hang up|fetch failed|other side closed|connection (was )?(reset|closed|lost|terminated|broke)|timed out|gateway time-?out|bad gateway/i;
/** A gateway that answers with one of these has passed the request on, and does not know what became of it. */
const GATEWAY_STATUSES = [502, 504];
const MOST_CAUSES = 8;

type Thrown = Partial<Record<"name" | "type" | "code" | "message" | "status" | "statusCode" | "cause", unknown>> & {
  response?: { status?: unknown; statusCode?: unknown };
  errors?: unknown[];
};

export function isLostConnection(error: unknown): boolean {
  const chain: Thrown[] = [];
  for (let next = error; typeof next === "object" && next !== null && chain.length < MOST_CAUSES; ) {
    const thrown: Thrown = next;
    chain.push(thrown);
    next = thrown.cause ?? (Array.isArray(thrown.errors) ? thrown.errors[0] : undefined);
  }
  const words = chain
    .flatMap(({ name, type, code, message }) => [name, type, code, message])
    .flatMap((word) => (typeof word === "string" ? word.slice(0, 500) : []))
    .join("\n");
  const statuses = chain.flatMap((one) => [one.status, one.statusCode, one.response?.status, one.response?.statusCode]);
  if (statuses.some((status) => typeof status === "number" && GATEWAY_STATUSES.includes(status))) return true;
  return !NEVER_LEFT.test(words) && MAY_HAVE_ARRIVED.test(words);
}
