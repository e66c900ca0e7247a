import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { readSignature, signedHeaders } from "../../client/sdk/delivery-signature.ts";
import { contentOf } from "../../client/server/trigger-content.ts";
import { checkTemplates, Mapping } from "../../client/server/trigger-mapping.ts";
import { configure } from "../../infra/config/configuration.ts";

const secret = `whsec_${Buffer.from("a secret of the sender's").toString("base64")}`;
const text = '{"id": "evt_1", "name": "Zoë"}';
const body = Buffer.from(text);
const seconds = (ago = 0) => String(Math.floor(Date.now() / 1000) - ago);
const hmac = (signed, encoding = "hex", algorithm = "sha256") =>
  createHmac(algorithm, secret).update(signed).digest(encoding);
const verify = (scheme, headers, bytes = body, secrets = ["the secret before this one", secret]) =>
  readSignature(scheme, new Headers(headers)).verify(secrets, bytes);

const configured = (trigger) =>
  configure({ triggers: { in: { secret, actor: "portal", start: { process: "p" }, ...trigger } } }, ".", undefined, {});

describe("a signature", () => {
  const bank = { header: "X-Sig", encoding: "base64", algorithm: "sha512", timestampHeader: "X-Time" };
  /** Each as its sender makes it, at the time `at`. */
  const SENDERS = [
    [
      "standard",
      (at) => ({
        "webhook-id": "msg_1",
        "webhook-timestamp": at,
        "webhook-signature": `v1,AAAA ${new Webhook(secret).sign("msg_1", new Date(at * 1000), text)}`,
      }),
    ],
    ["stripe", (at) => ({ "Stripe-Signature": `t=${at},v1=00,v1=${hmac(`${at}.${text}`)},v0=00` })],
    [bank, (at) => ({ "X-Time": at, "X-Sig": hmac(`${at}.${text}`, "base64", "sha512") })],
    ["github", () => ({ "X-Hub-Signature-256": `sha256=${hmac(text)}` })],
    [{ header: "x-sig" }, () => ({ "x-sig": hmac(text).toUpperCase() })],
  ];

  test.each(SENDERS)("of the kind %j fits only its body and its secret", (scheme, headersAt) => {
    const headers = headersAt(seconds());
    expect(() => verify(scheme, headers)).not.toThrow();
    expect(() => verify(scheme, signedHeaders(scheme, secret, "msg_1", body))).not.toThrow();
    expect(() => verify(scheme, headers, Buffer.from(`${text} `))).toThrow("does not fit");
    expect(() => verify(scheme, headers, body, ["another secret, long enough"])).toThrow("does not fit");
    for (const name of Object.keys(headers)) {
      expect(() => verify(scheme, { ...headers, [name]: "" })).toThrow("must be signed");
      expect(() => verify(scheme, { ...headers, [name]: "x" })).toThrow(/does not fit|timestamp/);
    }
  });

  test.each(SENDERS.slice(0, 3))(
    "of the kind %j is refused when it is old, or from the future",
    (scheme, headersAt) => {
      for (const ago of [600, -600]) expect(() => verify(scheme, headersAt(seconds(ago)))).toThrow("timestamp");
    },
  );

  test("may be stamped in milliseconds or in ISO 8601", () => {
    for (const at of [String(Date.now()), new Date().toISOString()])
      expect(() => verify(bank, SENDERS[2][1](at))).not.toThrow();
  });
});

describe("a form", () => {
  async function read(...parts) {
    const form = new FormData();
    for (const part of parts) form.append(...part);
    const sent = new Response(form);
    return contentOf(new Uint8Array(await sent.arrayBuffer()), sent.headers.get("content-type"));
  }
  const blob = new Blob(["a,b"]);

  test("becomes one body, of its JSON, its fields and its files", async () => {
    const content = await read(
      ["payload", new Blob(['{"iban": 12345678901234567890, "amount": 1.5}'])],
      ...[
        ["tag", "a"],
        ["tag", "b"],
        ["note", "7"],
      ],
      ...[
        ["sheet", blob, "C:\\claims\\costs.csv"],
        ["photos[]", blob, "door.png"],
      ],
    );
    const [sheet, photo] = content.files.map(({ ref }) => ref);
    expect(sheet).toMatchObject({ $file: expect.stringMatching(/^\/uploads\/\w{64}\/costs\.csv$/), size: 3 });
    expect(content.body).toEqual({
      ...{ iban: "12345678901234567890", amount: 1.5 },
      ...{ tag: ["a", "b"], note: "7", sheet, photos: [photo] },
    });
  });

  test.each([
    [
      "in two ways",
      [
        ["payload", '{"claimant": "cleo"}'],
        ["claimant", "ann"],
      ],
    ],
    ["JSON object", [["payload", "[1]"]]],
    ["50 files", Array(51).fill(["files", blob, "a.txt"])],
  ])("is refused with the words %s", async (words, parts) => {
    await expect(read(...parts)).rejects.toThrow(words);
  });
});

describe("a mapping", () => {
  const mapping = (trigger, body, headers = {}) =>
    new Mapping(configured(trigger).triggers.in, { body, files: [] }, new Headers(headers), {});

  test("knows a repeat only by what is signed, or by its deliveryId", () => {
    const idOf = (...given) => mapping(...given).deliveryId(undefined);
    const github = { signature: "github" };
    expect(idOf(github, { a: 1, b: 2 }, { "x-github-delivery": "1" })).toBe(idOf(github, { b: 2, a: 1 }));
    expect(idOf(github, { a: 1 })).not.toBe(idOf(github, { a: 2 }));
    const stripe = { signature: "stripe" };
    expect(idOf(stripe, { id: "evt_1", pending_webhooks: 1 })).toBe(idOf(stripe, { id: "evt_1", pending_webhooks: 2 }));
    expect(mapping({ deliveryId: "{{ body.ref }}" }, { ref: 7 }).deliveryId("msg_1")).toBe("7");
    expect(() => idOf({ deliveryId: "{{ body.ref }}" }, { ref: null })).toThrow("deliveryId: it gives null");
  });

  test("leaves braces in the body as text, and credentials out of the headers", () => {
    const start = { process: "p", input: { said: "{{ body.said }}", headers: "{{ headers }}" } };
    const headers = { "X-Event": "push", Authorization: "Basic abc", "X-Mac": "00" };
    expect(mapping({ start, signature: { header: "X-Mac" } }, { said: "{{ 1 + 1 }}" }, headers).action()).toEqual({
      start: { process: "p", input: { said: "{{ 1 + 1 }}", headers: { "x-event": "push" } } },
    });
  });
});

describe("a trigger's settings", () => {
  test.each([
    [{ secret: undefined }, "secret is required"],
    [{ secret: "short" }, "16 characters"],
    [{ secret: "whsec_not base64, though long" }, "base64"],
    [{ signature: "gitub" }, "signature"],
    [{ start: undefined }, "either start or message"],
    [{ when: "bdy.ok" }, 'triggers.in.when: "bdy" is not known'],
    [{ actsFor: "{{ body.who" }, "no closing"],
    [{ deliveryId: "body.id" }, "must read the delivery"],
  ])("%j are refused", (trigger, words) => {
    expect(() => checkTemplates(configured(trigger).triggers)).toThrow(words);
  });

  test("keep the secret out of logs", () => {
    expect(configured({}).redact(`It is ${secret}`)).toBe("It is [secret]");
  });
});
