import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { hasCode } from "../../../workflows/contract/errors.ts";
import { t } from "../language/language.ts";
import { Labelled } from "../parts/fields.tsx";
import { Refusal } from "../parts/states.tsx";
import { type Me, signIn } from "../server/session.ts";

export function SignIn({ me }: { me: Me }): ReactNode {
  const { apiKey, oidc } = me.signIn;
  const [key, setKey] = useState("");
  const withKey = useMutation({ mutationFn: () => signIn(key.trim()) });
  const redirect = useMutation({
    mutationFn: async () => oidc && (await import("../server/oidc.ts")).leaveToSignIn(oidc),
  });
  const isWrong = hasCode(withKey.error, "UNAUTHENTICATED");
  const wrongText = apiKey ? "That API key is not known." : "That access token is not valid.";
  const ended = me.problem && withKey.isIdle && { code: "UNAUTHENTICATED", message: me.problem };
  // Why a token is refused helps whoever set sign-in up.
  const problem = (isWrong && apiKey ? null : withKey.error) ?? redirect.error ?? ended;
  return (
    <section className="card stack">
      <h1>{t("Sign in")}</h1>
      {oidc?.clientId && (
        <button type="button" className="button primary" onClick={() => redirect.mutate()}>
          {t("Continue with your organisation's account")}
        </button>
      )}
      {(apiKey || !oidc?.clientId) && (
        <form
          className="stack"
          noValidate
          onSubmit={(event) => {
            event.preventDefault();
            withKey.mutate();
          }}
        >
          <Labelled
            label={t(apiKey ? "API key" : "Access token")}
            problem={isWrong && t(key.trim() ? wrongText : "This is required.")}
          >
            {(control) => (
              <input
                {...control}
                type="password"
                required
                value={key}
                onChange={(event) => {
                  setKey(event.target.value);
                  withKey.reset();
                }}
              />
            )}
          </Labelled>
          <button type="submit" className={oidc?.clientId ? "button" : "button primary"}>
            {t("Sign in")}
          </button>
        </form>
      )}
      <Refusal error={problem || null} />
    </section>
  );
}
