import { FolderOpen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type FileRef, instanceFolder } from "../../../workflows/contract/files.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { t } from "../language/language.ts";
import { nodeName } from "../language/names.ts";
import { Tick } from "../parts/fields.tsx";
import { FileLink } from "../parts/file.tsx";
import { isFile } from "../parts/plain-text.ts";
import { Empty, Listed } from "../parts/states.tsx";
import { useList } from "../server/reads.ts";
import type { ProgressProps } from "./instance-page.tsx";

const WORKING_FILE = /^activities\/(\d+)\/files\/(.*)/s;

function uploadsIn(value: Json | undefined): FileRef[] {
  if (isFile(value)) return value.$file.startsWith("/uploads/") ? [value] : [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(uploadsIn) : [];
}

/** What people attached, what steps wrote, and on request the engine's own records. */
export function Files({ id, process, stream, visits }: ProgressProps): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const prefix = showsAll ? "" : "activities/";
  const list = useList<FileRef>(["instances", id, "files"], { prefix, limit: 500 }, ["instance", id, "files"]);
  const given = stream.events.flatMap(({ data }) =>
    uploadsIn("input" in data ? data.input : "data" in data ? data.data : null),
  );
  const attached = [...new Map(given.map((file) => [file.$file, file])).values()];
  const rowsOf = (files: FileRef[]): ReactNode => {
    const own = files.flatMap((file) => {
      const path = file.$file.slice(instanceFolder(id).length);
      const [, visit, name] = WORKING_FILE.exec(path) ?? [];
      const node = visits.get(Number(visit))?.node;
      if (name) return { file, name, from: node ? `${visit}. ${nodeName(process, node)}` : "" };
      return showsAll ? { file, name: path, from: t("Record") } : [];
    });
    const rows = [...attached.map((file) => ({ file, name: undefined, from: t("Attached") })), ...own];
    if (rows.length === 0)
      return (
        <Empty icon={FolderOpen} title={t("No files")} text={t("Attachments and what steps write are listed here.")} />
      );
    return (
      <ul className="files">
        {rows.map(({ file, name, from }) => (
          <li key={file.$file} className="row apart">
            <FileLink file={file} name={name} />
            <small>{from}</small>
          </li>
        ))}
      </ul>
    );
  };
  return (
    <div className="stack">
      <Tick label={t("Also show the engine's own records")} checked={showsAll} onChange={setShowsAll} />
      <Listed list={list} empty={rowsOf([])}>
        {rowsOf}
      </Listed>
    </div>
  );
}
