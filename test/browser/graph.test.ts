import { beforeAll, describe, expect, test } from "vitest";
import { decide, eventually, useEngine } from "../setup/engine.ts";
import { lacksChromium, PHONE, press, see, useBrowser } from "./browser.ts";
import { CORRECTION, office, REQUEST } from "./office.ts";

describe.skipIf(lacksChromium)("the graph", () => {
  const engine = useEngine(async () => office().config);
  const open = useBrowser(() => engine.records.url);

  beforeAll(async () => {
    const instance = await engine.start("purchase", { request: REQUEST }, { id: "drawn", actor: "sam" });
    await decide(instance, "review", "revise", { comment: CORRECTION });
    await instance.nextTask("review");
  });

  async function openGraph(options = {}) {
    const page = await open("/instances/drawn", { as: "ann", ...options });
    const graph = page.getByRole("region", { name: "Graph" });
    await see(graph.locator(".node.waiting"), "×2");
    return { page, graph };
  }

  test("shows the live path and the send-back, and a step is chosen by keyboard", async () => {
    const { page, graph } = await openGraph();
    const countOf = (selector) => graph.locator(selector).count();
    await eventually(() => Promise.all([".arc.live", ".arc.back.used", ".arc.unused"].map(countOf))).toEqual([6, 1, 4]);
    expect(await graph.locator(".arc-label.used").innerText()).toBe("Revise");
    expect(await graph.getByRole("application").count()).toBe(0);

    await graph.getByRole("button", { name: /^Extract/ }).focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Space");
    await see(graph.getByRole("button", { pressed: true }), "Checks");
  });

  test("fits a phone, lets a finger scroll the page, and can be shown at full size", async () => {
    const { page, graph } = await openGraph({ viewport: { ...PHONE, height: 600 }, hasTouch: true, isMobile: true });
    const overflow = () => graph.locator(".viewport").evaluate((box) => box.scrollWidth - box.clientWidth);
    await press(graph, "Fit to the width");
    await eventually(overflow).toBe(0);

    await graph.evaluate((card) => card.scrollIntoView());
    const before = await page.evaluate("scrollY");
    const finger = await page.context().newCDPSession(page);
    await finger.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 40, y: 150 }] });
    for (const y of [180, 220, 260, 300])
      await finger.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: 40, y }] });
    await finger.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await eventually(() => page.evaluate("scrollY")).toBeLessThan(before);

    await press(graph, "Show at full size");
    await eventually(overflow).toBeGreaterThan(0);
    expect((await graph.getByRole("button", { name: /^Extract/ }).boundingBox()).height).toBeCloseTo(46);
  });
});
