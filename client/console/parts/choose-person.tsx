/** On a server with no sign-in, people say for themselves who they are. */

import { type ReactNode, useId, useState } from "react";
import { t } from "../language/language.ts";
import { personName } from "../server/people.ts";
import { actingAs, useMe } from "../server/session.ts";
import { Avatar } from "./people.tsx";

export function ChoosePerson({ onChosen }: { onChosen?: () => void }): ReactNode {
  const { people } = useMe();
  const [name, setName] = useState("");
  const id = useId();
  const choose = (actor: string): void => {
    actingAs.set(actor);
    onChosen?.();
  };
  return (
    <div className="stack">
      <p className="muted">{t("This server has no sign-in, so you may act as anybody.")}</p>
      {people.length > 0 && (
        <div className="people">
          {people.slice(0, 12).map((person) => (
            <button key={person.id} type="button" className="who" onClick={() => choose(person.id)}>
              <Avatar name={person.id} />
              <span>
                <b>{personName(person.id)}</b>
                <small>{person.roles.join(", ")}</small>
              </span>
            </button>
          ))}
        </div>
      )}
      <form
        className="field"
        onSubmit={(event) => {
          event.preventDefault();
          if (name.trim()) choose(name.trim());
        }}
      >
        <label htmlFor={id}>{t("User id")}</label>
        <div className="row tight">
          <input id={id} required maxLength={200} value={name} onChange={(event) => setName(event.target.value)} />
          <button type="submit" className="button">
            {t("Continue")}
          </button>
        </div>
      </form>
    </div>
  );
}

/** A command needs an actor. Until there is one, this asks in place of its children. */
export function AsSomebody({ children }: { children: ReactNode }): ReactNode {
  return useMe().actor ? children : <ChoosePerson />;
}
