/**
 * Does what a delivery asks for, once. Its copies share one token, under which Temporal starts only one instance and an
 * instance takes only one message. So a fault at any point is mended by a retry.
 */
import { randomUUID } from "node:crypto";
import { handIn } from "../../activities/files/attachments.ts";
import { normalKey } from "../../activities/logic/effects/key.ts";
import { Keys, keyInUse } from "../../activities/records/keys.ts";
import { noteSignIn } from "../../activities/rights/sign-ins.ts";
import type { TriggerSettings } from "../../infra/config/triggers.ts";
import type { Receipt } from "../../workflows/contract/deliveries.ts";
import { errorOf, hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import { toJson } from "../../workflows/contract/json.ts";
import { usedCommandId } from "../../workflows/contract/signing.ts";
import { excerpt } from "../../workflows/contract/text.ts";
import { newId } from "../sdk/stepwell.ts";
import { shownAnswer } from "./access/shown.ts";
import { viewOf } from "./access/view.ts";
import { actingFor, type Caller, signedIn } from "./caller.ts";
import { sendMessage } from "./commands.ts";
import { checkStart, startUnderKey } from "./keyed-start.ts";
import type { Services } from "./services.ts";
import { addresseeOf, qualified, recordOf } from "./subject.ts";
import type { Content } from "./trigger-content.ts";
import type { Mapping, MessageAction, StartAction } from "./trigger-mapping.ts";
import type { Known, StoredReceipt } from "./trigger-receipts.ts";
import { checkUpload } from "./upload.ts";

interface Delivery {
  settings: TriggerSettings;
  content: Content;
  mapping: Mapping;
  receipt: StoredReceipt;
}

interface Taking {
  caller: Caller;
  receipt: StoredReceipt;
  /** Called as late as can be, so that a refusal leaves no files behind. */
  storeFiles(): Promise<void>;
}

export async function take(services: Services, { settings, content, mapping, receipt }: Delivery): Promise<Receipt> {
  const known = await receipt.read();
  if (known && known.state !== "pending") return repeated(known);
  const { stores, configuration } = services;
  const caller = await callerOf(services, settings, mapping.person());
  const action = mapping.action();
  // A file that nothing refers to could not be opened, and no erasure would find it.
  const mapped = JSON.stringify(action);
  const files = content.files.filter(({ ref }) => mapped.includes(JSON.stringify(ref.$file).slice(1, -1)));
  for (const { file } of files) await checkUpload(file, configuration.limits.fileBytes, settings.checkFiles);
  const storeFiles = async (): Promise<void> => {
    for (const { file } of files) await handIn(stores, caller.tenant, file.name, file.mediaType, file.bytes);
  };
  const taking = { caller, receipt, storeFiles };
  return "start" in action ? start(services, taking, action.start) : send(services, taking, action.message, known?.id);
}

async function callerOf(services: Services, { actor, tenant }: TriggerSettings, person = actor): Promise<Caller> {
  const identity = { actor, tenant };
  const caller = await (person === actor ? signedIn(services, identity) : actingFor(services, identity, person));
  // As with a key that acts for them, a task can now be given to somebody whom no directory lists.
  await noteSignIn(services.stores.database, tenant, person);
  return caller;
}

function repeated({ state, id }: Known): Receipt {
  if (state !== "duplicate") return { outcome: "repeated", ...(id !== null && { id }) };
  throw new StepwellError("ALREADY_EXISTS", "This delivery was refused before, because an open instance had its key.");
}

async function start(services: Services, taking: Taking, { process, input }: StartAction): Promise<Receipt> {
  const { stepwell, stores } = services;
  const { caller, receipt, storeFiles } = taking;
  const { actor, tenant, via } = caller;
  const address = await checkStart(services, caller, { process, input, actor, tenant });
  const known = await receipt.begin(qualified(caller, newId(process)));
  if (known.state !== "pending") return repeated(known);
  const id = known.token;

  const begin = (): Promise<unknown> =>
    storeFiles().then(() => stepwell.start(process, input, { id, actor, tenant, via }));
  // Only a copy with another body can have used this id.
  const holder = await startUnderKey(services, address, id, begin).catch((error) =>
    hasCode(error, "ALREADY_EXISTS") ? undefined : Promise.reject(error),
  );
  if (holder !== undefined) {
    // Senders retry every refusal for days. One of those must not open the case again once it has ended.
    await receipt.settle("duplicate");
    throw keyInUse(holder);
  }

  const { uid, error } = await recordOf(services, { ...caller, readScope: { tenant, people: undefined } }, id);
  // The instance checks its start too. One that has failed without a visit has refused it.
  if (error && (await stores.database.query("select from visits where uid = $1 limit 1", [uid])).length === 0) {
    await (error.code === "ALREADY_EXISTS" ? receipt.settle("duplicate") : receipt.giveUp(id));
    throw errorOf(error);
  }
  return { outcome: (await receipt.settle("done", uid)) ? "started" : "repeated", id };
}

async function send(
  services: Services,
  { caller, receipt, storeFiles }: Taking,
  { process: named, key, ...message }: MessageAction,
  earlierId: string | null | undefined,
): Promise<Receipt> {
  const { name: process } = await services.definitions.find(named);
  const address = { tenant: caller.tenant, process, key: normalKey(key) };
  const none = new StepwellError(
    "NOT_FOUND",
    `No instance of "${process}" has the key "${excerpt(address.key, 200)}".`,
  );
  const id = earlierId ?? (await new Keys(services.stores.database, services.stepwell.temporal).find(address));
  if (id === undefined) throw none;
  const first = await addresseeOf(services, caller, id, { isExact: true });
  const known = await receipt.begin(randomUUID(), (await first.instance.record()).uid);
  if (known.state !== "pending") return repeated(known);
  const { token } = known;
  const { instance, unseen } =
    known.id === null || known.id === id ? first : await addresseeOf(services, caller, known.id, { isExact: true });

  await storeFiles();
  const command = toJson({ ...message, commandId: token });
  const answer = await sendMessage(services, { caller, instance, view: "all" }, command, instance.id);
  // Only a copy with another body can have used this token, and that one may have been accepted.
  if (!answer.ok && answer.message === usedCommandId(token).message)
    throw new StepwellError("INVALID_INPUT", "A delivery with this id and another body has come before.");
  if (answer.ok) {
    const isFirst = await receipt.settle("done", (await instance.record()).uid);
    return { outcome: isFirst ? "sent" : "repeated", id: instance.id };
  }
  if (answer.code === "BUSY") throw errorOf(answer);
  await receipt.giveUp(token);
  // A person must not learn through a portal that somebody else's case exists.
  if (unseen && caller.via !== undefined) throw none;
  throw errorOf(shownAnswer(await viewOf(services, caller, instance.record), answer) as typeof answer);
}
