/** Importing a file of entries. Until the button is pressed the server only tries it out, and says what it would do. */
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheckBig } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { FileImport, Imported } from "../../../workflows/contract/knowledge-entries.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { numberText } from "../language/format.ts";
import { type Phrase, t } from "../language/language.ts";
import { Ask, Dialog } from "../parts/dialog.tsx";
import { FilePicker, Tick } from "../parts/fields.tsx";
import { Facts } from "../parts/marks.tsx";
import { Loading, Refusal } from "../parts/states.tsx";
import { cache } from "../server/cache.ts";
import { randomId, request } from "../server/request.ts";
import { useMe } from "../server/session.ts";
import { type ImportOptions, ReadingOptions, withoutFlags } from "./import-options.tsx";

const ACCEPTED = ".csv,.tsv,.txt,.xlsx,.jsonl,.ndjson,.json,.md,.markdown";
const SHOWN_ROWS = 5;
const SHOWN_REMARKS = 20;

const countOf = ({ created, replaced, edited, unchanged }: Imported): number => created + replaced + edited + unchanged;

export function Import({ onClose }: { onClose(): void }): ReactNode {
  const { actor } = useMe();
  const [chosen, setChosen] = useState<{ file: File; id: string }>();
  const [options, setOptions] = useState<ImportOptions>({});
  const send = async (dryRun: boolean): Promise<FileImport> => {
    const query = {
      ...options,
      ignoreColumns: options.ignoreColumns?.join("\n"),
      name: chosen?.file.name,
      dryRun,
      actor,
    };
    return (await request(["knowledge", "import-file"], query, { method: "POST", body: chosen?.file })).json();
  };
  const trial = useQuery({
    queryKey: ["import trial", chosen?.id, options],
    queryFn: () => send(true),
    enabled: chosen !== undefined,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const importing = useMutation({
    mutationFn: () => send(false),
    onSettled: () => cache.invalidateQueries({ queryKey: ["knowledge"] }),
  });
  const [isTried, setTried] = useState(false);
  const title = t("Import entries");
  if (importing.data) {
    return (
      <Dialog title={title} onClose={onClose}>
        <div className="notice good" role="status">
          <CircleCheckBig />
          <div>{t("{n} entry was imported.|{n} entries were imported.", { n: countOf(importing.data) })}</div>
        </div>
        <Outcome {...importing.data} />
        <div className="row end">
          <button type="button" className="button primary" onClick={onClose}>
            {t("Done")}
          </button>
        </div>
      </Dialog>
    );
  }
  const read = trial.data;
  const isReady = read !== undefined && read.problem === undefined;
  return (
    <Ask
      title={title}
      wide
      action={isReady ? t("Import {n} entry|Import {n} entries", { n: countOf(read) }) : t("Import")}
      sending={{ isPending: importing.isPending || trial.isFetching, error: importing.error }}
      onClose={onClose}
      onSubmit={() => (isReady ? importing.mutate() : setTried(true))}
    >
      <FilePicker
        label={t("File")}
        hint={t("CSV, Excel, JSON Lines or Markdown, with a question or key and its answer in each row.")}
        problem={isTried && !chosen && t("This is required.")}
        accept={ACCEPTED}
        files={chosen ? [chosen.file] : []}
        onChange={([file]) => {
          setChosen(file && { file, id: randomId() });
          setOptions({ process: options.process, visibility: options.visibility });
          importing.reset();
        }}
      />
      {chosen && <ReadingOptions name={chosen.file.name} read={read} options={options} onChange={setOptions} />}
      {trial.isLoading && <Loading />}
      <Refusal error={trial.error} />
      {read?.problem && (
        <div className="notice bad" role="alert">
          <CircleAlert />
          <div>
            <b>{t("This file cannot be imported as it is")}</b>
            <p className="text">{withoutFlags(read.problem)}</p>
          </div>
        </div>
      )}
      {read && (read.badRows || options.skipBadRows) && (
        <Tick
          label={t("Leave out {n} bad row|Leave out {n} bad rows", { n: read.badRows ?? read.leftOut.length })}
          checked={options.skipBadRows === true}
          onChange={(skipBadRows) => setOptions({ ...options, skipBadRows })}
        />
      )}
      {isReady && <Preview {...read} />}
    </Ask>
  );
}

function Outcome({ created, replaced, edited, unchanged }: Imported): ReactNode {
  return (
    <Facts
      facts={[
        [t("New"), numberText(created)],
        [t("In place of another value"), numberText(replaced)],
        [t("Same value as before"), numberText(edited + unchanged)],
      ]}
    />
  );
}

function Preview(read: FileImport): ReactNode {
  const remarks: [Phrase, string[]][] = [
    ["Check how these were read", read.notes],
    ["Left out", [...read.skipped, ...read.leftOut]],
  ];
  return (
    <>
      <Outcome {...read} />
      {remarks.map(
        ([title, lines]) =>
          lines.length > 0 && (
            <div key={title} className="notice wait">
              <div>
                <b>{t(title)}</b>
                <p className="text">{lines.slice(0, SHOWN_REMARKS).map(withoutFlags).join("\n")}</p>
                {lines.length > SHOWN_REMARKS && <p>{t("And {n} more.", { n: lines.length - SHOWN_REMARKS })}</p>}
              </div>
            </div>
          ),
      )}
      <table className="data sample" aria-label={t("The first entries")}>
        <thead>
          <tr>
            <th>{t("What it is about")}</th>
            <th>{t("What is known")}</th>
          </tr>
        </thead>
        <tbody>
          {[...read.sample.slice(0, SHOWN_ROWS).entries()].map(([at, { key, value }]) => (
            <tr key={at}>
              <td>{key}</td>
              <td>
                <span className="gist">{asText(value)}</span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
