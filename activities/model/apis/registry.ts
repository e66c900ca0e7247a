import type { ApiName } from "../../../infra/config/model.ts";
import { anthropic } from "./anthropic.ts";
import type { ChatApi } from "./chat-api.ts";
import { chatCompletions } from "./chat-completions.ts";
import { responses } from "./responses.ts";

export const APIS: Record<ApiName, ChatApi> = { chat: chatCompletions, responses, anthropic };
