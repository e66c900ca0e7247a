/** Opening a file. It is somebody's data, so only pictures, PDFs and plain text are shown, and never as a page. */
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { Download, File as FileIcon, Paperclip } from "lucide-react";
import { createContext, type ReactNode, use, useEffect, useState } from "react";
import { charsetOf, decodeText } from "../../../workflows/contract/decode.ts";
import { kindOf } from "../../../workflows/contract/file-kinds.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import { sizeText } from "../language/format.ts";
import { t } from "../language/language.ts";
import { request } from "../server/request.ts";
import { Dialog } from "./dialog.tsx";
import { fileName } from "./plain-text.ts";
import { Empty, Loaded } from "./states.tsx";

const TEXT_BYTES = 200_000;

/** The instance through which the files in view are read. */
export const FilesOf = createContext<string | undefined>(undefined);

export function useFile<T>(file: FileRef, as: string, read: (bytes: Blob) => Promise<T>): UseQueryResult<T> {
  const instance = use(FilesOf) ?? "";
  return useQuery({
    queryKey: ["file", instance, file.$file, file.sha256, as],
    async queryFn() {
      const response = await request(["instances", instance, "file"], { path: file.$file });
      // Chromium's `response.blob()` drops the charset from the type.
      return read(new Blob([await response.arrayBuffer()], { type: response.headers.get("content-type") ?? "" }));
    },
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 10_000,
  });
}

export function FileLink({ file, name = fileName(file) }: { file: FileRef; name?: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const label = file.$file.endsWith(file.sha256) && name === file.sha256 ? t("A large value") : name;
  return (
    <>
      <button type="button" className="file" disabled={use(FilesOf) === undefined} onClick={() => setOpen(true)}>
        <Paperclip />
        <span>{label}</span>
        <small>{sizeText(file.size)}</small>
      </button>
      {isOpen && (
        <Dialog title={label} wide onClose={() => setOpen(false)}>
          <Opened file={file} />
        </Dialog>
      )}
    </>
  );
}

type Content = { bytes: Blob; kind: "image" | "pdf" | "text" | "undecodable" | "other"; text?: string };

function indented(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

/** The bytes are given a type of our own choosing: the address of a blob has this page's origin. */
async function contentOf(given: Blob): Promise<Content> {
  const as = (type: string): Blob => new Blob([given], { type });
  const type = given.type.replace(/;.*/, "");
  if (/^image\/(png|jpeg|gif|webp|avif)$/.test(type)) return { kind: "image", bytes: as(type) };
  if (type === "application/pdf") return { kind: "pdf", bytes: as(type) };
  const bytes = as("application/octet-stream");
  const start = new Uint8Array(await given.slice(0, TEXT_BYTES).arrayBuffer());
  const kind = kindOf({ name: "", mediaType: type, bytes: start });
  if (kind !== "text" && kind !== "html") return { kind: "other", bytes };
  try {
    const text = decodeText(start, charsetOf(given.type), { isCut: given.size > TEXT_BYTES });
    return { kind: "text", bytes, text: type.endsWith("json") ? indented(text) : text };
  } catch {
    return { kind: "undecodable", bytes };
  }
}

function Opened({ file }: { file: FileRef }): ReactNode {
  return (
    <Loaded query={useFile(file, "preview", contentOf)}>
      {(content) => <Preview {...content} name={fileName(file)} />}
    </Loaded>
  );
}

function Preview({ bytes, kind, text, name }: Content & { name: string }): ReactNode {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const made = URL.createObjectURL(bytes);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [bytes]);
  const showsPdf = kind === "pdf" && navigator.pdfViewerEnabled;
  return (
    <>
      <div className="row end">
        {kind === "text" && bytes.size > TEXT_BYTES && <p className="muted">{t("Only the start is shown.")}</p>}
        <a className="button" href={url} download={name}>
          <Download />
          {t("Download")}
        </a>
      </div>
      {kind === "image" && <img className="preview" src={url} alt={name} />}
      {showsPdf && url && <iframe className="preview" src={url} title={name} />}
      {kind === "text" && <span className="text code">{text}</span>}
      {kind === "undecodable" && (
        <Empty
          icon={FileIcon}
          title={t("Download this file to open it")}
          text={t("Its text is not in UTF-8. To see it here, save it as UTF-8 and upload it again.")}
        />
      )}
      {(kind === "other" || (kind === "pdf" && !showsPdf)) && (
        <Empty icon={FileIcon} title={t("Download this file to open it")} />
      )}
    </>
  );
}
