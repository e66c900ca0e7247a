/** How a connection to PostgreSQL is secured, and what to change when that fails. */
import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import rds from "aws-ssl-profiles";
import type pg from "pg";

const RDS_HOST = /\.rds\.amazonaws\.com$/i;
/** `pg` checks the certificate under each of these, with a warning that a later version of it will stop doing so. */
const VERIFYING = ["prefer", "require", "verify-ca", "verify-full"];

/** TLS always checks the server's certificate. Amazon RDS wants TLS, and has authorities that Node does not know. */
export function secured(connectionString: string): Pick<pg.ClientConfig, "connectionString" | "ssl"> {
  // `pg` also takes a URL without a host, for a Unix socket.
  if (!URL.canParse(connectionString)) return { connectionString };
  const url = new URL(connectionString);
  const { searchParams: given } = url;
  const mode = given.get("sslmode") ?? (process.env.PGSSLMODE || undefined);
  if (given.has("uselibpqcompat") || (mode !== undefined && !VERIFYING.includes(mode))) return { connectionString };
  const hasOwnTls = ["ssl", "sslrootcert", "sslcert", "sslkey"].some((name) => given.has(name));
  if (RDS_HOST.test(url.hostname) && !hasOwnTls) {
    // Whatever the URL says of TLS would replace `ssl`.
    given.delete("sslmode");
    return { connectionString: url.href, ssl: { ca: [...rds.ca, ...rootCertificates, ...extraAuthorities()] } };
  }
  if (!given.has("sslmode")) return { connectionString };
  given.set("sslmode", "verify-full");
  return { connectionString: url.href };
}

/** Node leaves these out for a connection that lists authorities. It has warned already if it cannot read them. */
function extraAuthorities(): string[] {
  try {
    return [readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? "", "utf8")];
  } catch {
    return [];
  }
}

const ADVICE: [RegExp, string][] = [
  [
    /no encryption|SSL off|connection is insecure|SSL (connection )?(is )?required/i,
    "It wants TLS: add sslmode=verify-full to DATABASE_URL.",
  ],
  [/does not support SSL/, "It has no TLS: turn that on there, or set sslmode=disable in DATABASE_URL."],
  [/does not match certificate/, "Give the host in DATABASE_URL by the name that its certificate has."],
  [
    /self.signed certificate|unable to (verify|get).* certificate/,
    "Its certificate's authority is unknown here: add sslrootcert=FILE to DATABASE_URL, with your provider's CA file.",
  ],
  [
    /password/,
    "Check the user and the password in DATABASE_URL, where signs such as @, # and / must be percent-encoded.",
  ],
  [/^database ".*" does not exist/, "Create that database, or name another in DATABASE_URL."],
];

/** The sentence that says what mends a failure to connect. */
export function adviceOn(cause: string): string {
  return ADVICE.find(([sign]) => sign.test(cause))?.[1] ?? "Check the server and DATABASE_URL.";
}
