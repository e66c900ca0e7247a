/** Stands between the engine and a model, so that the records can be held against what went over the wire. */
import { startReceiver } from "../setup/http.ts";

/** `planted`, if set, stands for the model's next answer. */
export async function startRelay(baseURL) {
  const { origin, pathname, search } = new URL(baseURL);
  const relay = { exchanges: [], planted: null };
  const server = await startReceiver(async ({ path, headers: { authorization }, body }, response) => {
    const { planted, exchanges } = relay;
    relay.planted = null;
    const headers = { "content-type": "application/json", ...(authorization && { authorization }) };
    try {
      const answer = planted ? Response.json(planted) : await fetch(origin + path, { method: "POST", headers, body });
      const text = answer.clone().text();
      exchanges.push({ body: JSON.parse(body), status: answer.status, text: text.catch(() => "") });
      response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "text/plain" });
      for await (const chunk of answer.body ?? []) response.write(chunk);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else response.writeHead(502).write(`${origin} did not answer: ${error.cause ?? error}`);
    }
  });
  return Object.assign(relay, { baseURL: server.url + pathname + search, stop: server.stop });
}
