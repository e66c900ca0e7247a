/** The stores as clouds and company networks offer them. Every server here is one that the test starts on loopback. */
import dns from "node:dns";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSocketServer } from "node:net";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import rds from "aws-ssl-profiles";
import pg from "pg";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Stepwell } from "../../client/sdk/index.ts";
import { s3Of } from "../../infra/config/s3.ts";
import { openPostgres } from "../../infra/database/postgres.ts";
import { secured } from "../../infra/database/tls.ts";
import { addressingOf, openS3 } from "../../infra/objects/s3.ts";
import { proxyFor } from "../../infra/system/proxy.ts";
import { newAuthority } from "../setup/certificates.ts";
import { startReceiver } from "../setup/http.ts";
import { tempDir, temporalAddress } from "../setup/services.ts";

beforeEach(() => {
  for (const name of Object.keys(process.env).filter((key) => /_proxy$|^AWS_|^PG/i.test(key)))
    vi.stubEnv(name, undefined);
  vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  for (const name of ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"]) vi.stubEnv(name, join(tempDir(), "none"));
  // Every name leads to this machine, so that no request leaves it.
  const { lookup } = dns;
  vi.spyOn(dns, "lookup").mockImplementation((_name, ...rest) => lookup("127.0.0.1", ...rest));
});
afterEach(() => vi.restoreAllMocks());

async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function receiver(answer?) {
  const server = await startReceiver(answer);
  onTestFinished(server.stop);
  return server;
}

describe("PostgreSQL", () => {
  function refuse(socket, message) {
    const fields = Buffer.from(`SFATAL\0C28000\0M${message}\0\0`);
    socket.end(Buffer.concat([Buffer.from("E"), Buffer.from([0, 0, 0, fields.length + 4]), fields]));
  }

  /** Like RDS, it refuses a plain connection. Over TLS it says that the client has come that far. */
  async function tlsOnly() {
    const authority = newAuthority();
    const { cert, key } = authority.issue("db.test");
    const port = await listen(
      createSocketServer(async (socket) => {
        const [first] = await once(socket, "data");
        if (first.length !== 8)
          return refuse(socket, 'no pg_hba.conf entry for host "10.0.0.1", user "u", no encryption');
        socket.write("S");
        const secure = new TLSSocket(socket, { isServer: true, cert: readFileSync(cert), key: readFileSync(key) });
        secure.on("error", () => {}).once("data", () => refuse(secure, "reached over TLS"));
      }),
    );
    const failure = (host, query = "") => {
      const database = openPostgres(`postgres://u:p@${host}:${port}/db${query}`);
      return database.query("select 1").catch(({ message }) => database.close().then(() => message));
    };
    return { failure, ca: authority.cert };
  }

  test("each failure on the way to TLS names the next thing to set", async () => {
    const { failure, ca } = await tlsOnly();
    expect(await failure("db.test")).toContain("add sslmode=verify-full to DATABASE_URL");
    expect(await failure("db.test", "?sslmode=require")).toContain("add sslrootcert=FILE to DATABASE_URL");
    expect(await failure("other.test", `?sslmode=require&sslrootcert=${ca}`)).toContain(
      "name that its certificate has",
    );
    expect(await failure("db.test", `?sslmode=require&sslrootcert=${ca}`)).toContain("reached over TLS");
    expect(() => failure("db.test", "?sslrootcert=absent.pem")).toThrow(/DATABASE_URL names a file.*absent.pem/);
  });

  test("a URL of Amazon RDS gets TLS with Amazon's authorities, unless it says otherwise", () => {
    // These clients are never connected.
    const clientOf = (query) =>
      new pg.Client(secured(`postgres://u:p%40ss@a.b.eu-west-1.rds.amazonaws.com/db${query}`));
    for (const query of ["", "?sslmode=require", "?sslmode=verify-full&application_name=x"]) {
      expect(clientOf(query).ssl).toEqual({ ca: expect.arrayContaining(rds.ca) });
      expect(clientOf(query).password).toBe("p@ss");
    }
    expect(clientOf("?sslmode=disable").ssl).toBe(false);
    expect(secured("postgres://u:p@rds.amazonaws.com.example.com/db").ssl).toBeUndefined();
  });
});

describe("S3", () => {
  const keys = { bucket: "files", accessKey: "user", secretKey: "secret", region: "us-east-1" };
  const bytes = Buffer.from("a");

  test.each([
    ["oss-cn-hangzhou.aliyuncs.com", { isVirtual: true }],
    ["https://cos.ap-guangzhou.myqcloud.com", { isVirtual: true }],
    ["https://s3.eu-west-1.amazonaws.com", { isVirtual: false, region: "eu-west-1" }],
    ["minio:9000", { isVirtual: false }],
  ])("%s is addressed as its provider needs", (endpoint, expected) => {
    expect(addressingOf({ endpoint, bucket: "files" })).toEqual(expected);
  });

  test("a store that wants the bucket in the host's name says so, and is then served", async () => {
    const store = await receiver(({ headers }, response) => {
      if (headers.host.startsWith("files.")) return;
      response.writeHead(403).write("<Error><Code>SecondLevelDomainForbidden</Code><Message>No.</Message></Error>");
    });
    const endpoint = store.url.replace("127.0.0.1", "store.test");
    for (const region of [keys.region, undefined])
      await expect(openS3({ ...keys, endpoint, region })).rejects.toThrow("S3_ADDRESSING=virtual");
    await (await openS3({ ...keys, endpoint, addressing: "virtual" })).put("a/b", bytes);
    expect(store.requests.at(-1)).toMatchObject({ path: "/a/b", body: "a" });
  });

  test("the role is used where Amazon's store has no keys, or where it is asked for", () => {
    const [amazon, other] = [{ S3_ENDPOINT: "https://s3.eu-west-1.amazonaws.com" }, { S3_ENDPOINT: "minio:9000" }];
    expect(s3Of({}, amazon).credentials).toBe("role");
    expect(s3Of({}, { ...other, S3_CREDENTIALS: "role" }).credentials).toBe("role");
    expect(s3Of(keys, amazon).credentials).toBeUndefined();
    expect(() => s3Of({}, other)).toThrow("S3_CREDENTIALS=role");
    expect(() => s3Of({ accessKey: "user" }, amazon)).toThrow("S3_SECRET_KEY");
    expect(() => s3Of(keys, { ...other, S3_CREDENTIALS: "role" })).toThrow("must not be set");
    expect(() => s3Of(keys, { ...other, S3_ADDRESSING: "dns" })).toThrow("S3_ADDRESSING");
  });

  describe("with a role", () => {
    async function open(answer) {
      const [platform, store] = [await receiver(answer), await receiver()];
      // With this set, AWS's chain asks no other address.
      vi.stubEnv("AWS_CONTAINER_CREDENTIALS_FULL_URI", `${platform.url}/credentials`);
      vi.stubEnv("AWS_EC2_METADATA_SERVICE_ENDPOINT", platform.url);
      const objects = await openS3({ endpoint: store.url, bucket: "files", region: "us-east-1", credentials: "role" });
      return { platform, store, objects };
    }

    test("requests are signed with its credentials, which are kept for their time and then renewed", async () => {
      const HOUR = 3_600_000;
      let issued = 0;
      const { store, objects } = await open((_request, response) => {
        const [Expiration, n] = [new Date(Date.now() + HOUR).toISOString(), ++issued];
        response.write(
          JSON.stringify({ AccessKeyId: `KEY${n}`, SecretAccessKey: "s", Token: `token ${n}`, Expiration }),
        );
      });
      const signed = async () => {
        await objects.put("a", bytes);
        const { headers } = store.requests.at(-1);
        return [/Credential=(\w+)/.exec(headers.authorization)[1], headers["x-amz-security-token"]];
      };
      expect([await signed(), await signed()]).toEqual(Array(2).fill(["KEY1", "token 1"]));
      vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2 * HOUR });
      onTestFinished(() => void vi.useRealTimers());
      expect(await signed()).toEqual(["KEY2", "token 2"]);
    });

    test("a platform that gives none is named, with what to set", async () => {
      await expect(open((_request, response) => void response.writeHead(404))).rejects.toMatchObject({
        code: "UNAVAILABLE",
        message: expect.stringMatching(/gives no credentials.*S3_ACCESS_KEY/s),
      });
    });
  });

  test("an endpoint with the wrong scheme is named", async () => {
    const endpoint = (await receiver()).url.replace("http:", "https:");
    await expect(openS3({ ...keys, endpoint })).rejects.toThrow("begin S3_ENDPOINT with http://");
  });
});

describe("a proxy", () => {
  /** It refuses every tunnel. */
  async function proxy() {
    const asked = [];
    const server = createServer().on("connect", ({ url }, socket) => {
      asked.push(url);
      socket.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
    });
    vi.stubEnv("https_proxy", `http://127.0.0.1:${await listen(server)}`);
    return asked;
  }

  test("carries requests to the object store, and is named when it refuses", async () => {
    const [asked, host] = [await proxy(), `store.test:${await listen(createServer())}`];
    const settings = { endpoint: `https://${host}`, bucket: "files", accessKey: "user", secretKey: "secret" };
    await expect(openS3(settings)).rejects.toThrow("HTTPS_PROXY");
    expect(asked[0]).toBe(host);
  });

  test("is left out for NO_PROXY, loopback and plain HTTP", async () => {
    await proxy();
    vi.stubEnv("NO_PROXY", ".inside.test, one.test:8443");
    const direct = ["https://s3.inside.test", "https://one.test:8443", "https://localhost", "http://minio:9000"];
    const proxied = ["https://one.test", "https://notinside.test"];
    expect([...direct, ...proxied].filter((url) => proxyFor(new URL(url)))).toEqual(proxied);
  });

  test("does not come between a client and Temporal on this machine", async () => {
    const asked = await proxy();
    await (await Stepwell.connect({ address: temporalAddress() })).close();
    expect(asked).toEqual([]);
  });
});
