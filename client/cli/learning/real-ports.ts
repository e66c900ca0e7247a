/** What an evaluation takes from the real world: the configured models, attachments, examples and passages. It stores nothing. */
import { setTimeout as delay } from "node:timers/promises";
import { readableForm } from "../../../activities/files/readable.ts";
import type { ChatReply, ChatRequest } from "../../../activities/logic/answers/chat.ts";
import type { LearningPort } from "../../../activities/logic/learning/learning.ts";
import type { Gateway } from "../../../activities/model/gateway/gateway.ts";
import { PassingFault } from "../../../activities/runtime.ts";
import { runJob } from "../../../infra/conversion/run.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_MODEL_TIMEOUT_MS } from "../../../workflows/engine/core/defaults.ts";
import type { Learning, NodeName } from "../../sdk/learning.ts";
import type { Fakes } from "../../testing/simulator/fakes.ts";
import type { SourcedCase } from "./case-sources.ts";

/** A passing fault is tried again, as a worker's would be. */
export async function chatWith(gateway: Gateway, request: ChatRequest): Promise<ChatReply> {
  for (let attempt = 1; ; attempt++) {
    const signal = AbortSignal.timeout(DEFAULT_MODEL_TIMEOUT_MS);
    try {
      return await gateway.chat(request, { signal, attempt });
    } catch (error) {
      if (signal.aborted)
        throw new StepwellError("TIMEOUT", `The model took longer than ${DEFAULT_MODEL_TIMEOUT_MS / 1000} s.`);
      if (!(error instanceof PassingFault) || attempt >= DEFAULT_ATTEMPTS) throw error;
      await delay(error.retryAfterMs ?? 1000 * 2 ** (attempt - 1));
    }
  }
}

/** `learning` is asked for only by a node with `examples` or `retrieve`, so that any other needs no server. */
export function realPorts(
  gateway: Gateway,
  learning: () => Promise<Learning>,
  of: NodeName,
  one: SourcedCase,
): NonNullable<Fakes["ports"]> {
  const remote: LearningPort = {
    async similar({ text, group }) {
      const { items = [] } =
        group === null ? {} : await (await learning()).similar(of, { text, group, except: one.number });
      const neighbours = items.map((item) => ({ ...item, uid: "", vector: null, byWords: 0, byMeaning: undefined }));
      return { neighbours, words: "", embedded: undefined };
    },
    async retrieve(from, query, limit) {
      const found = await Promise.all(
        from.map(async (library) => (query ? (await (await learning()).search(library, query, limit)).items : [])),
      );
      return found
        .flat()
        .sort((a, b) => b.similarity - a.similarity)
        .slice(0, limit);
    },
    keep: async () => undefined,
    noteShown: async () => undefined,
  };
  return {
    learning: remote,
    chat: (request) => chatWith(gateway, request),
    windowOf: (model) => gateway.windowOf(model),
    async readAttachment(ref, model) {
      const file = await one.readFile(ref);
      return readableForm(file, gateway.takesPdfs(model), (takesPdfs) => runJob("convert", { ...file, takesPdfs }));
    },
  };
}
