/** `examples/claims` as its one command runs it, with a real SMTP server and local HTTP servers. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { launch, realEnvironment } from "../setup/programs.ts";
import { tempDir } from "../setup/services.ts";

test("one claim is paid and exported, and another withdrawn", { timeout: 240_000 }, async () => {
  const folder = tempDir();
  const args = ["--import", "tsx", "examples/claims/demo.ts", folder];
  const { code, stdout, stderr } = await launch(process.execPath, args, await realEnvironment()).ended;
  expect(code, stdout + stderr).toBe(0);
  const lines = stdout.split("\n").map((line) => line.trim());
  expect(lines.filter((line) => /decides|pay|finds|outcome/.test(line))).toEqual([
    "The payout would be 4200. Then a towing bill comes late.",
    ...['handler decides "accept"', 'lead decides "release"', 'head decides "release"'].map(
      (who) => `${who} on a payout of 4364.12`,
    ),
    "The bank pays 4364.12, and calls back with the claim's number.",
    'C-1042: {"outcome":"paid","amount":4364.12}',
    "A search for C-1042 with a payout above 4000 finds: Claim C-1042",
    'The customer withdraws C-1043: {"outcome":"withdrawn"}',
    "The bank has made 1 payment in all.",
  ]);
  expect(stdout).toMatch(/e-mail to head@example.com: .*Release €4,364\.12/);
  expect(stdout).toMatch(/e-mail to customer@example.com: .*\p{Script=Han}/u);

  const bundle = unzipSync(readFileSync(join(folder, "C-1042.audit.zip")));
  const sums = strFromU8(bundle.SHA256SUMS)
    .trim()
    .split("\n")
    .map((line) => line.split(/ +\*?/));
  for (const [hash, path] of sums) expect(createHash("sha256").update(bundle[path]).digest("hex"), path).toBe(hash);
  for (const name of ["report.pdf", "estimate.xlsx", "towing.pdf"])
    expect(
      sums.filter(([, path]) => path.endsWith(name)),
      name,
    ).toHaveLength(1);
});
