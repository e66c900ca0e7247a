import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Learning } from "../../client/sdk/learning.ts";
import { copyReviews, triage } from "../learning/desk.ts";
import { decide, useEngine } from "../setup/engine.ts";
import { flawsOf, lacksChromium, PHONE, press, SCREENSHOTS, see, useBrowser } from "./browser.ts";

const output = {
  type: "object",
  required: ["team"],
  properties: { team: { type: "string" }, reason: { type: "string" } },
};
const definition = triage({
  classify: { output, retrieve: { from: "handbook", query: "{{ input.text }}" } },
  check: { autonomy: { maxError: 0.1, audit: 0.01 } },
});

describe.skipIf(lacksChromium)("reviews in the console", () => {
  const engine = useEngine({
    processes: [definition],
    script: () => ({ team: "billing", reason: "See [handbook#1], not ticket#7." }),
    people: { ann: { roles: ["dispatcher"] }, ops: { roles: ["admin"] } },
  });
  const open = useBrowser(() => engine.records.url);

  test("a reviewer opens a citation, and an admin sees why a case went unattended and stops that", async () => {
    const learning = new Learning(engine.records);
    await learning.addDocument("handbook", Buffer.from("# Teams\n## Invoices\nAn invoice goes to <b>billing</b>."), {
      name: "teams.md",
    });
    const first = await engine.start("triage", { text: "My invoice is wrong" });
    await first.nextTask("check");
    const reviewer = await open("/", { as: "ann" });
    await reviewer.getByRole("link", { name: /Check/ }).first().click();
    await reviewer.getByText("[handbook#1] teams.md · Teams > Invoices").click();
    await see(reviewer, "An invoice goes to <b>billing</b>.");
    expect(await reviewer.locator(".citations details").count()).toBe(1);
    await press(reviewer, "Agree");
    await first.result();

    const second = await engine.start("triage", { text: "The invoice is wrong" });
    await decide(second, "check", "agree");
    await second.result();
    await copyReviews(engine, second, 60);
    let unattended: { id: string } | undefined;
    while (!unattended) {
      const instance = await engine.start("triage", { text: "The invoice is wrong again" });
      const { status } = await instance.waitFor(({ status }) => status === "interrupted" || status === "completed");
      if (status === "completed") unattended = instance;
      else await decide(instance, "check", "agree");
    }

    const page = await open("/processes/triage", { as: "ops" });
    const card = page.getByRole("region", { name: "Reviews of Classify" });
    await see(card, "Autonomy earned");
    await card.getByRole("img", { name: /^Unattended: 0%, 0%, [1-9]/ }).waitFor();
    expect(await flawsOf(page)).toEqual([]);
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, "reviews.png"), fullPage: true });
    await card.getByRole("button", { name: "The invoice is wrong again" }).first().click();
    await see(page, "Its score reached the threshold, so nobody was asked.");
    await see(page, /Of 6\d reviewed cases with a score that high, 0 were wrong/);
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, "case.png") });
    await page.keyboard.press("Escape");
    await press(card, "Stop autonomy");
    await see(card, "Autonomy stopped");
    expect((await learning.reviews("triage")).items[0].stopped).toMatchObject({ by: "ops" });

    const phone = await open(`/instances/${unattended.id}?tab=visit&visit=2`, {
      as: "ops",
      viewport: PHONE,
      locale: "zh-CN",
    });
    await see(phone, "自动放行的原因");
    await see(phone, "答案相同");
    if (SCREENSHOTS) await phone.screenshot({ path: join(SCREENSHOTS, "why-phone.png"), fullPage: true });
    await phone.goto("/processes/triage");
    await see(phone, "自动放行已停止");
    expect(await flawsOf(phone)).toEqual([]);
    if (SCREENSHOTS) await phone.screenshot({ path: join(SCREENSHOTS, "reviews-phone.png"), fullPage: true });
  }, 180_000);
});
