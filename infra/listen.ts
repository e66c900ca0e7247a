import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, StepwellError } from "../workflows/contract/errors.ts";

const LOOPBACK = "127.0.0.1";

export interface Address {
  /** 0 takes any that is free. */
  port: number;
  /** Default: loopback. */
  host?: string | undefined;
}

export interface Listener {
  /** Where this machine reaches it. */
  url: string;
  stop(): Promise<void>;
}

/** `what` and `setting` name the server and its port in an error. */
export async function listen(
  handler: RequestListener,
  { port, host = LOOPBACK }: Address,
  what: string,
  setting: string,
): Promise<Listener> {
  const server = createServer(handler).listen(port, host);
  await once(server, "listening").catch((error) => {
    throw new StepwellError(
      "BUSY",
      `${what} cannot listen on port ${port} (${messageOf(error)}). Choose another with ${setting}.`,
    );
  });
  const bound = server.address() as AddressInfo;
  const name = ["0.0.0.0", "::"].includes(bound.address) ? LOOPBACK : bound.address;
  return {
    url: `http://${name.includes(":") ? `[${name}]` : name}:${bound.port}`,
    async stop() {
      server.close();
      // An event stream lasts as long as its instance. Its reader resumes where it was cut.
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}
