/** Lets live text, traces and metrics see the requests that an activity makes to models. */
import { asyncLocalStorage, type Context } from "@temporalio/activity";
import type { ModelParams } from "../../../workflows/definition/common/model-params.ts";
import type { ChatReply, ChatRequest } from "../../logic/answers/chat.ts";
import type { Endpoint } from "../endpoints/endpoint.ts";

/** One HTTP request, as it begins. */
export interface ChatCall {
  request: ChatRequest;
  endpoint: Endpoint;
  /** The model's and the node's together, as they are sent. */
  params: ModelParams;
  /** The answer so far, without reasoning. Text is only ever added to it. */
  draft: { readonly content: string };
  reply: Promise<ChatReply>;
}

type Observer = (call: ChatCall) => void;

const observers = new WeakMap<Context, Observer[]>();

export function observeChats(activity: Context, observer: Observer): void {
  observers.set(activity, [...(observers.get(activity) ?? []), observer]);
}

export function announce(call: ChatCall): void {
  const activity = asyncLocalStorage.getStore();
  for (const observer of (activity && observers.get(activity)) ?? []) observer(call);
}
