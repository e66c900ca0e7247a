/** The `fetch` for all that is outside the deployment: it heeds the proxy variables, and has no timeouts of its own. */
import { Agent, Dispatcher, EnvHttpProxyAgent, getGlobalDispatcher } from "undici";

/** Matches a hostname as `URL` writes it. */
const LOOPBACK = /^(127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f\w\w:\w+\]|(.+\.)?localhost\.?)$/;

const direct = new Agent();
/** One for each value of the variables, so that its connections are used again. */
const proxies = new Map<string, Dispatcher>();

function proxyIn(variable: string): string {
  const value = process.env[variable.toLowerCase()] || process.env[variable] || "";
  // Like curl, take `proxy.example.com:3128` for an HTTP proxy.
  const url = value === "" || value.includes("://") ? value : `http://${value}`;
  if (url && !URL.canParse(url)) throw new Error(`${variable} is not a URL`);
  return url;
}

function dispatcherFor(origin: string | URL = ""): Dispatcher {
  const { HTTP_PROXY, http_proxy, HTTPS_PROXY, https_proxy } = process.env;
  if (!(HTTP_PROXY || http_proxy || HTTPS_PROXY || https_proxy)) return getGlobalDispatcher();
  // To a proxy, loopback would mean its own machine.
  if (LOOPBACK.test(new URL(origin).hostname)) return direct;
  const [httpProxy, httpsProxy] = [proxyIn("HTTP_PROXY"), proxyIn("HTTPS_PROXY")];
  const key = `${httpProxy} ${httpsProxy}`;
  // It reads NO_PROXY itself. Plain HTTP is not tunnelled, since most proxies allow tunnels only to port 443.
  const proxy = proxies.get(key) ?? new EnvHttpProxyAgent({ httpProxy, httpsProxy, proxyTunnel: false });
  proxies.set(key, proxy);
  return proxy;
}

class Patient extends Dispatcher {
  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    return dispatcherFor(options.origin).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  }
}

/** Node's types describe the undici that it bundles, which may be older. */
const patience: object = { dispatcher: new Patient() };

/** For a request with a deadline of its own. Node's `fetch` would give up after five minutes of silence. */
export function patientFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, ...patience });
}
