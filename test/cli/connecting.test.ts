import { expect, test } from "vitest";
import { openConnection } from "../../client/sdk/connection.ts";
import { freePortWith } from "../../infra/local/ports.ts";

test("with no server at the address, the error says how to start one", async () => {
  const address = `127.0.0.1:${await freePortWith([])}`;
  await expect(openConnection({ address, connectTimeout: 200 })).rejects.toThrow("stepwell dev");
});
