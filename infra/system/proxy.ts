/** `HTTPS_PROXY` for the libraries that use Node's `https` module, and not `fetch`. */
import https from "node:https";
import { HttpsProxyAgent } from "https-proxy-agent";
import { StepwellError } from "../../workflows/contract/errors.ts";

const LOOPBACK = /^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost)$/;

function variable(name: string): string {
  return process.env[name.toLowerCase()] || process.env[name] || "";
}

/** As for `fetch`: an entry stands for a host and those below it, and may name a port. */
function isExempt({ hostname, port }: URL): boolean {
  return variable("NO_PROXY")
    .toLowerCase()
    .split(/[,\s]+/)
    .some((entry) => {
      const [, name, onlyPort] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
      const isMeant = name === "*" || hostname === name || hostname.endsWith(`.${name}`);
      return name !== undefined && isMeant && (onlyPort === undefined || onlyPort === (port || "443"));
    });
}

/** Plain HTTP never goes through it: a store or a collector without TLS is inside the network. */
export function proxyFor(target: URL): URL | undefined {
  const value = variable("HTTPS_PROXY") || variable("HTTP_PROXY");
  if (!value || target.protocol !== "https:" || LOOPBACK.test(target.hostname) || isExempt(target)) return undefined;
  const url = value.includes("://") ? value : `http://${value}`;
  // The value is not repeated, since it may hold a password.
  if (!URL.canParse(url)) throw new StepwellError("INVALID_CONFIG", "HTTPS_PROXY or HTTP_PROXY is not a URL.");
  return new URL(url);
}

export function httpsAgentFor(target: URL, options: https.AgentOptions): https.Agent {
  const proxy = proxyFor(target);
  return proxy ? (new HttpsProxyAgent(proxy, options) as https.Agent) : new https.Agent(options);
}
