import { Dispatcher, getGlobalDispatcher } from "undici";

/** It hands on to the global dispatcher, which is where a proxy is set. */
class Patient extends Dispatcher {
  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    return getGlobalDispatcher().dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  }
}

/** Node's types describe the undici that it bundles, which may be older. */
const patience: object = { dispatcher: new Patient() };

/** For a request with a deadline of its own. Node's `fetch` would give up after five minutes of silence. */
export function patientFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, ...patience });
}
