import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { StepwellError } from "../../workflows/contract/errors.ts";

export const LOOPBACK = "127.0.0.1";

// Below the range the kernel gives to outgoing connections, one of which could otherwise take the port first.
const FIRST_PORT = 15_000;
const LAST_PORT = 31_000;
const MAX_TRIES = 200;

const handedOut = new Set<number>();

/** A loopback port that is free now, and that this process has not been given before. */
export function freePort(): Promise<number> {
  return freePortWith([]);
}

/** Like `freePort`, but the ports at these distances above it are free as well. */
export async function freePortWith(offsets: readonly number[]): Promise<number> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    const ports = [port, ...offsets.map((offset) => port + offset)];
    if (ports.some((each) => handedOut.has(each))) continue;
    for (const each of ports) handedOut.add(each);
    if ((await Promise.all(ports.map(isPortFree))).every(Boolean)) return port;
  }
  throw new StepwellError("UNAVAILABLE", `Found no free port on ${LOOPBACK} from ${FIRST_PORT} to ${LAST_PORT}.`);
}

export function isPortFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.once("error", (error: NodeJS.ErrnoException) =>
      error.code === "EADDRINUSE" ? resolve(false) : reject(error),
    );
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
