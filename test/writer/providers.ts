/** An image catalogue and an oEmbed provider on loopback, and a second server that no setting allows. */
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll } from "vitest";

export const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  afterAll(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export async function startProviders() {
  const strayed = [];
  const other = await serve((request, response) => {
    strayed.push(request.url);
    response.end(PNG);
  });
  const entry = (id, more = {}) => ({
    ...{ id, title: "A [loaf] <b>", creator: "Sample Maker", url: `${origin}/files/${id}` },
    ...{
      foreign_landing_url: `${origin}/photos/${id}`,
      license: "by",
      license_version: "4.0",
      license_url: `${origin}/by`,
    },
    ...more,
  });
  const entries = () => [
    entry("nc", { license: "by-nc" }),
    entry("nameless", { creator: null }),
    entry("elsewhere", { url: `${other}/a.png` }),
    entry("unlicensed", { license: null }),
    ...["loaf", "moved", "escapes", "circles", "huge", "svg"].map((id) => entry(id)),
  ];
  const origin = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    const json = (value) => response.writeHead(value ? 200 : 404).end(JSON.stringify(value));
    const redirect = (location) => response.writeHead(302, { location }).end();
    const [, part, id] = pathname.split("/");
    if (part === "images") return json(id ? entries().find((one) => one.id === id) : { results: entries() });
    if (part === "oembed") {
      const video = searchParams.get("url").split("/").at(-1);
      if (video === "escapes") return redirect(`${other}/oembed`);
      const player = `<iframe onload="x()" src="${video === "foreign" ? other : origin}/player/${video}?a=1&amp;b=2"></iframe>`;
      return json({
        title: "A talk",
        author_name: "Sample Speaker",
        html: `${video === "script" ? "" : player}<script>x()</script>`,
      });
    }
    const location = { moved: "/files/loaf", escapes: `${other}/a.png`, circles: "/files/circles" }[id];
    if (location) return redirect(location);
    // Written in two parts, so that no length is stated.
    response.write(id === "svg" ? "<svg/>" : PNG);
    response.end(Buffer.alloc(id === "huge" ? 2000 : 0));
  });
  const settings = {
    images: { catalogue: `${origin}/images`, hosts: [origin], maxBytes: 1000 },
    embeds: [{ name: "Tube", oembed: `${origin}/oembed`, hosts: [origin] }],
  };
  return { origin, other, strayed, settings };
}
