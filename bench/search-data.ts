/** Made-up motor claims, stored with the words and index values that `sync` would give them. */
import { createHash } from "node:crypto";
import { comparable } from "../activities/search/index-values.ts";
import { vectorOf, WEIGHTS } from "../activities/search/words.ts";
import { taskWords } from "../activities/search/write.ts";
import type { Database } from "../infra/database/database.ts";

const BATCH = 5000;
const REGIONS = ["north", "east", "south", "west"];
const DAMAGE = [
  "The rear bumper was dented while the car was parked outside the office",
  "Hail broke the windscreen and left marks on the roof and the bonnet",
  "A van changed lanes without a signal and scraped the driver's door",
  "车辆在高速公路上被追尾，后保险杠和尾灯损坏，已经报警处理",
];
const RARE = "地下车库被水淹没，发动机进水 The garage was flooded";

/** The claims that have the rare damage, and whose task is `few`'s. They are old, so a look at the newest misses them. */
export const RARE_CLAIMS = [1, 50, 100];

export const keyOf = (n: number): string => `CL-2030-${String(n).padStart(6, "0")}`;
export const claimantOf = (n: number): string =>
  createHash("md5")
    .update(String(n))
    .digest("hex")
    .slice(0, 10)
    .replace(/\d/g, (digit) => "ghiklmnopr"[Number(digit)] ?? "");

function claimOf(n: number): Record<string, string | number> {
  const isRare = RARE_CLAIMS.includes(n);
  const [key, amount, region] = [keyOf(n), (n * 7919) % 20_000, REGIONS[n % 3 === 0 ? 0 : n % 4] ?? ""];
  const [title, index] = [`Claim ${key}`, { amount, region }];
  const input = {
    key,
    claimant: claimantOf(n),
    policy: `P${(n * 31) % 70_000}`,
    text: isRare ? RARE : (DAMAGE[n % 4] ?? ""),
  };
  const words = [vectorOf(input, WEIGHTS.input), vectorOf([key, title], WEIGHTS.name), vectorOf(index, WEIGHTS.index)];
  return {
    ...{ n, key, title, region, amount: comparable(amount).text, index: JSON.stringify(index), words: words.join(" ") },
    seat: isRare ? "few" : n % 5 < 3 ? "role:finance" : `clerk${n % 2000}`,
    answer: taskWords("Approve the payout", { decision: "approve", comment: isRare ? "Goodwill" : "As assessed" }),
  };
}

/** Each claim has one task, which has been decided. The database's own triggers derive who may see it. */
export async function fill(database: Database, count: number): Promise<void> {
  await database.script(`create table staged (n integer, key text, title text, region text, amount text, index text,
    words text, seat text, answer text)`);
  for (let first = 1; first <= count; first += BATCH) {
    const claims = Array.from({ length: Math.min(BATCH, count - first + 1) }, (_, at) => claimOf(first + at));
    await database.query("insert into staged select * from json_populate_recordset(null::staged, $1)", [
      JSON.stringify(claims),
    ]);
    await database.script(`
      insert into instances (uid, tenant, id, process, version, status, started_by, started_at, key, title, index)
      select md5(n::text), 'default', 'claim-' || n, 'claim', 1, 'running', 'starter' || n % 500,
        '2030-01-01Z'::timestamptz + n * interval '5 minutes', key, title, index::json from staged order by n;
      insert into instance_words select md5(n::text), 'default', words::tsvector, true from staged
      on conflict (uid) do update set words = excluded.words, has_input = true;
      insert into index_values select md5(n::text), 'default', 'amount', amount, amount::numeric from staged
      union all select md5(n::text), 'default', 'region', region, null from staged;
      insert into tasks (uid, tenant, id, kind, node, visit, state, assignees, excluded, decisions, details, reply, opened_at, closed_at, words)
      select md5(n::text), 'default', 't1', 'human', 'review', 1, 'decided', array[seat], '{}', '["approve"]', '{}',
        '{"decision":"approve","by":"somebody","comment":null,"data":null}', now(), now(), answer::tsvector from staged order by n;
      truncate staged; ${first === 1 ? "analyze" : ""}`);
  }
  await database.script("vacuum analyze");
}
