import { deflateSync } from "node:zlib";

const streamOf = (keys: string, content: string): string => {
  const packed = deflateSync(Buffer.from(content, "latin1")).toString("latin1");
  return `<< ${keys} /Filter /FlateDecode /Length ${packed.length} >>\nstream\n${packed}\nendstream`;
};
const LOCK = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${"ab".repeat(32)}> /U <${"cd".repeat(32)}> >> /ID [<01> <01>]`;

/**
 * A PDF whose pages all have these lines of text, or only a picture, as a scan does. Its pages are in a compressed
 * object stream, so its bytes show neither them nor their text.
 */
export function pdfOf(pages: number, { lines = [] as string[], isEncrypted = false } = {}): Buffer {
  const resources = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>";
  const kids = Array.from({ length: pages }, (_, at) => `${at + 6} 0 R`);
  // Objects 1 to 3 are the streams below, and these are numbered from 4.
  const packed = [
    "<< /Type /Catalog /Pages 5 0 R >>",
    `<< /Type /Pages /Count ${pages} /Kids [${kids.join(" ")}] >>`,
    ...kids.map(
      () => `<< /Type /Page /Parent 5 0 R /MediaBox [0 0 612 792] /Contents 1 0 R /Resources ${resources} >>`,
    ),
  ];
  let [index, offset] = ["", 0];
  for (const [at, object] of packed.entries()) {
    index += `${at + 4} ${offset} `;
    offset += object.length;
  }
  const content =
    lines.length > 0
      ? `BT /F 10 Tf 12 TL 20 780 Td ${lines.map((line) => `(${line}) '`).join(" ")} ET`
      : "612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI";

  let file = "%PDF-1.5\n";
  const rows = [[0, 0, 0]];
  const add = (number: number, body: string): void => {
    rows.push([1, file.length, 0]);
    file += `${number} 0 obj\n${body}\nendobj\n`;
  };
  add(1, streamOf("", content));
  add(2, streamOf(`/Type /ObjStm /N ${packed.length} /First ${index.length}`, index + packed.join("")));
  const start = file.length;
  const table = [...rows, [1, start, 0], ...packed.map((_, at) => [2, 2, at])];
  const bytes = Buffer.from(new Uint32Array(table.flat()).buffer).swap32().toString("latin1");
  add(3, streamOf(`/Type /XRef /W [4 4 4] /Size ${table.length} /Root 4 0 R ${isEncrypted ? LOCK : ""}`, bytes));
  return Buffer.from(`${file}startxref\n${start}\n%%EOF\n`, "latin1");
}
