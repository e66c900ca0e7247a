import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const EMBEDDING_KEY = "sk-very-secret-embedding-key";
export const TOKENS_PER_TEXT = 7;
const MEANINGS = [/refund|money back/, /password|locked out/, /parcel|delivery/];

/**
 * A scripted `/embeddings` with a dimension for each meaning. It answers out of order, as the API allows, and like many
 * compatible servers it has no base64.
 */
export async function startEmbeddings() {
  const endpoint = { inputs: [], headers: {}, fault: undefined, reportsUsage: true };
  const server = createServer(async (request, response) => {
    const { input, encoding_format } = await json(request);
    endpoint.inputs.push(...input);
    endpoint.headers = request.headers;
    if (endpoint.fault === "hang") return;
    const isOurs = request.url === "/v1/embeddings" && request.headers.authorization === `Bearer ${EMBEDDING_KEY}`;
    const isRefused = input.join().includes("unreadable") || encoding_format === "base64";
    const status = endpoint.fault ?? (isOurs ? (isRefused ? 400 : 200) : 404);
    const vectorOf = (text) => [...MEANINGS.map((meaning) => 3 * meaning.test(text)), 0.1];
    const data = input.map((text, index) => ({ index, embedding: vectorOf(text) })).reverse();
    const usage = endpoint.reportsUsage ? { prompt_tokens: TOKENS_PER_TEXT * input.length } : null;
    response
      .writeHead(status)
      .end(JSON.stringify(status === 200 ? { data, usage } : { error: `No, ${EMBEDDING_KEY}.` }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => void server.close().closeAllConnections();
  return Object.assign(endpoint, { baseURL: `http://127.0.0.1:${server.address().port}/v1/`, stop });
}
