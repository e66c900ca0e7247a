import { Play } from "lucide-react";
import type { ReactNode } from "react";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { useForm } from "../forms/form.tsx";
import { t } from "../language/language.ts";
import { labelOf } from "../language/names.ts";
import { objectIn } from "../parts/json-schema.ts";
import { PageHead } from "../parts/marks.tsx";
import { Loaded, Refusal } from "../parts/states.tsx";
import { useStart } from "../server/commands.ts";
import { useProcess } from "../server/reads.ts";
import { go, pathTo, useAddress } from "../shell/address.tsx";
import { useChosenVersion } from "./process-page.tsx";

export function StartPage({ name }: { name?: string }): ReactNode {
  return (
    <div className="page narrow">
      <Loaded query={useProcess(name, useChosenVersion())} level={1}>
        {(process) => <Start key={`${process.name}@${process.version}`} process={process} />}
      </Loaded>
    </div>
  );
}

function Start({ process }: { process: ProcessView }): ReactNode {
  const { name, version, definition } = process;
  const page = useAddress().query.then === "chat" ? "chat" : "instances";
  // A process that states no input takes any.
  const form = useForm(objectIn(definition.input ?? { title: t("Input, as JSON") }));
  const start = useStart(process.name, version, (id) => go(pathTo([page, id])));
  return (
    <>
      <PageHead
        title={t("Start {name}", { name: labelOf(name) })}
        back={[pathTo(["processes", name]), labelOf(name)]}
        below={String(definition.description ?? "")}
      />
      <form
        className="card stack"
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          const checked = form.check();
          if (checked && !start.isPending) start.mutate(checked.data);
        }}
      >
        {form.fields}
        <Refusal error={start.error} />
        <div className="row end">
          <button type="submit" className="button primary" aria-busy={start.isPending}>
            <Play />
            {t("Start")}
          </button>
        </div>
      </form>
    </>
  );
}
