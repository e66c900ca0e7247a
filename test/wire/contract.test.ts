import { createHash, createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { jsonSchemas, SHAPES } from "../../client/languages/wire/shapes.ts";
import { PayloadCipher } from "../../client/sdk/encryption.ts";
import { ownerOf } from "../../client/sdk/instance.ts";
import { claimOf, sign, verify } from "../../workflows/contract/signing.ts";
import { committedSchemas, faultsOf, vectors } from "./files.ts";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");

test("the committed schemas are up to date", () => {
  expect(committedSchemas, "Run `npm run wire`").toEqual(jsonSchemas());
});

test("each schema has a valid vector", () => {
  const covered = vectors("shapes").flatMap(({ schema, valid }) => (valid ? schema : []));
  expect(new Set(covered)).toEqual(new Set(Object.keys(SHAPES)));
});

test.each(vectors("shapes"))("zod and JSON Schema agree on $schema: $name", ({ schema, valid, value }) => {
  expect(SHAPES[schema].safeParse(value).success).toBe(valid);
  expect(faultsOf(schema, value).length === 0).toBe(valid);
});

test.each(vectors("digests"))("digest: $name", ({ json, canonical, digest }) => {
  expect(sha256(canonical)).toBe(digest);
  expect(claimOf("decide", JSON.parse(json)).digest).toBe(digest);
});

test.each(vectors("unsendable"))("a digest is still made of $name, and survives storage", ({ json }) => {
  const arrived = JSON.parse(json);
  expect(claimOf("decide", arrived).digest).toBe(sha256(JSON.stringify(arrived)));
});

test.each(vectors("signatures"))("signature: $name", (vector) => {
  const { key, tenant, id, action, argument, expiry, signed, signature } = vector;
  const claim = claimOf(action, argument);
  expect(signature).toBe(`v1.${expiry}.${createHmac("sha256", key).update(signed).digest("hex")}`);
  expect(sign(key, { tenant, id }, claim, expiry * 1000 + 999)).toBe(signature);
  verify([key], { tenant, id }, { ...claim, signature, at: expiry * 1000 });
  expect(() => verify([key], { tenant, id }, { ...claim, signature, at: expiry * 1000 + 1 })).toThrow("expired");
});

test.each(vectors("owners"))("owner: $name", ({ task, owner }) => {
  expect(ownerOf({ task }) ?? null).toBe(owner);
});

test.each(vectors("encryption"))("decryption: $name", async ({ key, keyId, sealed, encoding, text }) => {
  const metadata = { encoding: Buffer.from("binary/encrypted"), "encryption-key-id": Buffer.from(keyId) };
  expect(await new PayloadCipher([key]).decode([{ metadata, data: Buffer.from(sealed, "base64") }])).toEqual([
    { metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(text) },
  ]);
});
