/** Moving on within a branch, and opening and closing parallel regions. */
import { emptyOverlay, type Working } from "../../context/overlay.ts";
import type { JsonObject } from "../../contract/json.ts";
import { regionOpenedBy } from "../../definition/graph.ts";
import type { Branch, Region } from "./branch-state.ts";
import { branchOf, childId, nameOf, parentOf } from "./branches.ts";
import type { State } from "./state.ts";
import { emit, isoTime, type StepContext } from "./step-context.ts";
import { dropBranch } from "./stop.ts";
import { abandonedWithin, beginUndo, mayHaveWrites } from "./undo.ts";

export function newBranch(id: string): Branch {
  return { id, overlay: emptyOverlay(), snapshot: 0, depth: 0, at: { kind: "stopped" } };
}

/** What every visit in a branch carries in its WORKING. */
function branchStamps(state: State, branch: Branch): JsonObject {
  const region = parentOf(state, branch.id)?.region;
  return region ? { _branch: nameOf(branch.id), _branchOrigin: region.split, _splitTimestamp: region.splitAt } : {};
}

/** Takes a branch to its next node, which may be the join that ends it. */
export function moveTo(ctx: StepContext, branch: Branch, node: string, working: Working): void {
  const parent = parentOf(ctx.state, branch.id);
  if (parent?.region?.join === node) {
    branch.at = { kind: "arrived", previous: working.previous, passing: working.passing };
    fireIfComplete(ctx, parent);
  } else {
    branch.at = {
      kind: "entering",
      node,
      working: { ...working, data: { ...branchStamps(ctx.state, branch), ...working.data } },
    };
  }
}

export function openRegion(
  ctx: StepContext,
  branch: Branch,
  splitId: string,
  started: string[],
  working: Working,
): void {
  const split = regionOpenedBy(ctx.definition, splitId);
  if (!split) throw new Error(`"${splitId}" opens no region`);
  const wanted = typeof split.wait === "number" ? split.wait : split.wait === "any" ? 1 : started.length;
  const need = Math.min(wanted, started.length);
  branch.region = {
    split: splitId,
    join: split.join,
    branches: started,
    need,
    previous: working.previous,
    firstVisit: ctx.state.counters.visit + 1,
    splitAt: isoTime(ctx.now),
  };
  branch.at = { kind: "parallel" };
  for (const name of started) ctx.state.branches[childId(branch.id, name)] = newBranch(childId(branch.id, name));
  for (const { name, to } of split.branches) {
    // An empty branch arrives at once, and may have been all that the join needed.
    const child = ctx.state.branches[childId(branch.id, name)];
    if (child) moveTo(ctx, child, to, working);
  }
  fireIfComplete(ctx, branch);
}

/** Once enough branches have arrived, drops the rest and enters the join. It can happen only once a round. */
function fireIfComplete(ctx: StepContext, branch: Branch): void {
  const { region } = branch;
  if (!region || branch.at.kind !== "parallel") return;
  const hasArrived = (name: string): boolean => branchOf(ctx.state, childId(branch.id, name)).at.kind === "arrived";
  const arrived = region.branches.filter(hasArrived);
  if (arrived.length < region.need) return;
  for (const name of region.branches.filter((one) => !hasArrived(one))) cancelBranch(ctx, branch, region, name);
  branch.region = { ...region, branches: arrived };
  const passing = arrived
    .map((name) => branchOf(ctx.state, childId(branch.id, name)).at)
    .map((at) => (at.kind === "arrived" ? at.passing : undefined))
    .find(Boolean);
  moveTo(ctx, branch, region.join, { previous: region.previous, data: {}, passing });
}

/** A branch's variables are dropped, its visits leave the live path, and its writes are compensated. */
function cancelBranch(ctx: StepContext, parent: Branch, region: Region, name: string): void {
  const id = childId(parent.id, name);
  dropBranch(ctx, id, `"${region.join}" went on without this branch`, "awaitAll");
  const { state } = ctx;
  const spans = [{ branch: id, from: region.firstVisit, to: state.counters.visit }];
  emit(ctx, "branch.cancelled", { node: region.join }, { branch: id }).abandons = spans;
  if (!mayHaveWrites(state)) return;
  const awaits = abandonedWithin(state, id).map(({ key }) => key);
  beginUndo(state, id, { node: region.join, scope: { spans }, ifIrreversible: "leave", awaits, abandoned: true });
}

/** For a join that is left without merging: by its error route, or by a jump. */
export function giveUpRegion(ctx: StepContext, branch: Branch): void {
  const { region } = branch;
  if (region) for (const name of region.branches) cancelBranch(ctx, branch, region, name);
  delete branch.region;
}

/** For a join that has taken in what its branches made. */
export function closeRegion(state: State, branch: Branch): void {
  for (const name of branch.region?.branches ?? []) delete state.branches[childId(branch.id, name)];
  delete branch.region;
}
