import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Stands between the engine and a test server on loopback, so that one test can have an outage of its own. */
export async function startProxy(url) {
  const target = new URL(url);
  const sockets = new Set();
  let isDown = false;
  const server = createServer((client) => {
    if (isDown) return client.resetAndDestroy();
    const upstream = connect(Number(target.port), "127.0.0.1");
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.setNoDelay().on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.destroy()).pipe(to);
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: url.replace(target.host, `127.0.0.1:${server.address().port}`),
    cut() {
      isDown = true;
      for (const socket of sockets) socket.destroy();
    },
    mend() {
      isDown = false;
    },
  };
}
