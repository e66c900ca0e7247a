import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { tempDir } from "./services.ts";

/** A new authority, which issues certificates for a day. Each has the paths of its PEM files. It needs openssl. */
export function newAuthority() {
  const folder = tempDir();
  function make(name, ...more) {
    const [cert, key] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
    const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
    const args = ["req", "-x509", ...newKey, "-days", "1", "-subj", `/CN=${name}`, "-out", cert, ...more];
    execFileSync("openssl", args, { stdio: "pipe" });
    return { cert, key };
  }
  const own = make("authority");
  const leaf = ["-CA", own.cert, "-CAkey", own.key, "-addext", "basicConstraints=critical,CA:FALSE"];
  return {
    cert: own.cert,
    issue: (name, names = `DNS:${name}`) => make(name, ...leaf, "-addext", `subjectAltName=${names}`),
  };
}
