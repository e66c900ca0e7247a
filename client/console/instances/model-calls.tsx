/** A visit's requests to a model, word for word. */
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { ModelCallRow, Page } from "../../../workflows/contract/records.ts";
import { costText, durationText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { listIn, objectIn } from "../parts/json-schema.ts";
import { Badge } from "../parts/marks.tsx";
import { Text } from "../parts/value.tsx";
import { get } from "../server/request.ts";
import type { Visit } from "./story.ts";

/** A conversation makes all of its calls in one visit. */
const SHOWN = 25;

/** From the ledger, which also has the calls that gave no answer. */
export function useModelCalls(id: string, { visit, attempts, state }: Visit): UseQueryResult<ModelCallRow[]> {
  return useQuery({
    queryKey: ["prompts", id, visit, attempts, state],
    queryFn: async () => (await get<Page<ModelCallRow>>(["instances", id, "prompts"], { visit })).items,
    placeholderData: (earlier, query) => (query?.queryKey[2] === visit ? earlier : undefined),
  });
}

export function ModelCalls({ calls }: { calls: ModelCallRow[] }): ReactNode {
  const [shown, setShown] = useState(SHOWN);
  return (
    <section className="stack">
      <h3>{t("The exact prompt and answer")}</h3>
      {calls.length > shown && (
        <button type="button" className="link" onClick={() => setShown(shown * 4)}>
          {t("Show more")}
        </button>
      )}
      {[...calls.entries()].slice(-shown).map(([at, call]) => (
        <Call key={at} call={call} number={at + 1} isLast={at === calls.length - 1} />
      ))}
    </section>
  );
}

function Call({ call, number, isLast }: { call: ModelCallRow; number: number; isLast: boolean }): ReactNode {
  const { request, answer, error, ms, inputTokens, outputTokens, cost, state } = call;
  const { messages, ...settings } = request ?? {};
  return (
    <details className="call" open={isLast}>
      <summary>
        <b>{t("Call {n}", { n: number })}</b>
        <small className="dotted">
          <span>{String(answer?.model ?? call.model)}</span>
          {ms !== undefined && <span>{durationText(ms)}</span>}
          <span>{t("{in} tokens in, {out} out", { in: inputTokens, out: outputTokens })}</span>
          {cost > 0 && <span>{`${t("Cost")} ${costText(cost)}`}</span>}
        </small>{" "}
        {error && <Badge tone="bad">{t("Failed")}</Badge>}{" "}
        {(state === "estimated" || state === "reserved") && <Badge tone="wait">{t("Estimated")}</Badge>}
      </summary>
      {[...listIn(messages).map(objectIn).entries()].map(([at, { role, content, ...rest }]) => (
        <Message key={at} from={String(role)} text={String(content ?? "")} more={rest} />
      ))}
      {Object.keys(settings).length > 0 && (
        <details className="message">
          <summary>{t("Sent along with it")}</summary>
          <Text code text={JSON.stringify(settings, null, 2)} />
        </details>
      )}
      {answer && (
        <Message
          isAnswer
          from={t("Answer")}
          text={String(answer.text ?? "")}
          more={{
            ...(answer.reasoning && { reasoning: answer.reasoning }),
            ...(listIn(answer.toolCalls).length > 0 && { toolCalls: listIn(answer.toolCalls) }),
          }}
        />
      )}
      {error && <Message from={t("Failed")} text={error} more={{}} />}
    </details>
  );
}

function Message({
  from,
  text,
  more,
  isAnswer,
}: {
  from: string;
  text: string;
  more: JsonObject;
  isAnswer?: boolean;
}): ReactNode {
  return (
    <div className={isAnswer ? "message answer" : "message"}>
      <small>{from}</small>
      {text && <Text code text={text} />}
      {Object.keys(more).length > 0 && <Text code text={JSON.stringify(more, null, 2)} />}
    </div>
  );
}
