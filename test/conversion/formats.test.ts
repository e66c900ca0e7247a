/** What each kind of file becomes. The readers run in this process here, and in their own in limits.test.ts. */
import { describe, expect, test } from "vitest";
import { check, convert } from "../../infra/conversion/formats/any-file.ts";
import { CONVERSION_LIMITS as limits } from "../../infra/conversion/limits.ts";
import { pdfOf } from "../setup/pdf.ts";
import { emailOf, heading, item, PNG, paragraph, run, table, wordOf } from "../support/documents.ts";
import { workbookOf } from "../support/workbook.ts";

const UNSTATED = "application/octet-stream";
const GBK = Buffer.from([0xb2, 0xc9, 0xb9, 0xba]);
const OLD_OFFICE = Buffer.from("d0cf11e0a1b11ae1", "hex");
const LOCKED_OFFICE = Buffer.concat([OLD_OFFICE, Buffer.from("EncryptedPackage", "utf16le")]);

const converted = (name, content, { mediaType = UNSTATED, takesPdfs = false } = {}) =>
  convert({ name, mediaType, bytes: Buffer.from(content) }, { limits, takesPdfs });
const textOf = async (...given: Parameters<typeof converted>) => (await converted(...given)).text;

describe("a PDF", () => {
  test("is its text, page by page", async () => {
    const page = "Invoice 7\nTotal 19.99";
    expect(await textOf("a.pdf", pdfOf(2, { lines: page.split("\n") }))).toBe(`[Page 1]\n${page}\n\n[Page 2]\n${page}`);
  });

  test("that is a scan can be uploaded, and says what it is when its text is wanted", async () => {
    expect(await check({ name: "a.pdf", mediaType: UNSTATED, bytes: pdfOf(2) }, limits)).toBeNull();
    await expect(textOf("a.pdf", pdfOf(2))).rejects.toThrow(/no text, as is usual for a scan.*OCR/);
  });

  test("has what was filled in to its form", async () => {
    const shown = "BT /F 10 Tf 2 2 Td (DE89 3704) Tj ET";
    const objects = [
      "<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [4 0 R] >> >>",
      "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
      "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Annots [4 0 R] >>",
      "<< /Subtype /Widget /FT /Tx /T (iban) /V (DE89 3704) /Rect [50 50 250 70] /AP << /N 5 0 R >> >>",
      `<< /Subtype /Form /BBox [0 0 200 20] /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> /Length ${shown.length} >>\nstream\n${shown}\nendstream`,
    ];
    const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
    expect(await textOf("form.pdf", `%PDF-1.4\n${body}trailer << /Root 1 0 R >>\n%%EOF`)).toBe("[Page 1]\nDE89 3704");
  });
});

test("a Word document keeps its headings, lists, tables, header and footer, with changes accepted", async () => {
  const changed = `<w:p>${run("Pay in ")}<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>${run("14")}</w:ins>${run(" days")}</w:p>`;
  const rows = [
    ["Region", "Item", "Price"],
    ["EU", "", "1 | 2"],
    [null, "Desk", "310"],
  ];
  const blocks = [heading("Offer"), item("First"), item("Detail", 1), item("Second"), table(rows), changed];
  expect(await textOf("offer.DOCX", wordOf(blocks, { header: "Müller & Co", footer: "Ref. 7" }))).toBe(
    [
      "[Page header: Müller & Co]",
      "# Offer",
      " 1. First\n    - Detail\n 2. Second",
      "| Region | Item | Price |\n| EU |  | 1 \\| 2 |\n| EU | Desk | 310 |",
      "Pay in 14 days",
      "[Page footer: Ref. 7]",
    ].join("\n\n"),
  );
});

test("a table in a Word table's cell leaves the outer one its rows", async () => {
  const outer = table([["a", "inner"]]).replace(paragraph("inner"), table([["b", "c"]]));
  expect(await textOf("a.docx", wordOf([outer]))).toBe("| a | \\| b \\| c \\| |");
});

describe("a workbook", () => {
  test.each([
    [{ value: 1234.5, format: '#,##0.00\\ "€"' }, "1,234.50 €"],
    [{ value: -20, format: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)' }, "$(20.00)"],
    [{ value: 0.155, format: 10 }, "15.50%"],
    [{ value: 42, format: "00000" }, "00042"],
    [{ value: 46082, format: "dd.mm.yyyy" }, "01.03.2026"],
    [{ value: 46082, format: 'yyyy"年"m"月"d"日"' }, "2026年3月1日"],
    [{ value: 46082, format: 14 }, "2026-03-01"],
    [{ value: 46082.5, format: 22 }, "2026-03-01T12:00:00"],
    [{ value: 1.5, format: "[h]:mm" }, "36:00"],
    [{ value: 119.99, format: "#,##0.00 USD" }, "119.99"],
    [123456789012, "123456789012"],
    [2 ** 61, "2.30584300921369e+18"],
    [{ value: null, formula: "SUM(B1:B9)" }, "[no result: =SUM(B1:B9)]"],
    ["two\r\nlines", "two<br>lines"],
  ])("shows %j as %s", async (cell, shown) => {
    expect(await textOf("a.xlsx", workbookOf([{ name: "A", rows: [[cell]] }]))).toBe(`## Sheet: A\n| ${shown} |`);
  });

  test("that is formatted far beyond its data says so", async () => {
    const rows = [Array.from({ length: 5000 }, () => null), ...Array.from({ length: 5000 }, () => [null])];
    await expect(textOf("a.xlsx", workbookOf([{ name: "A", rows }]))).rejects.toThrow(/"A" spans 5001 rows.*Delete/);
  });

  test("has all its sheets but for charts, and no empty rows, also when it is labelled as an older one", async () => {
    const sheets = [
      { name: "Orders", rows: [["Title"], [], ["a", 1]] },
      { name: "Chart", rows: [], isChart: true },
      { name: "Rates", rows: [[true]], hidden: true },
    ];
    expect(await textOf("file", workbookOf(sheets), { mediaType: "application/vnd.ms-excel" })).toBe(
      "## Sheet: Orders\n| Title |  |\n| a | 1 |\n\n## Sheet: Rates (hidden)\n| true |",
    );
  });
});

test("a CSV that Windows labels as Excel's is its text", async () => {
  const mediaType = "application/vnd.ms-excel";
  expect(await textOf("a.csv", "\ufeffa;b\r\n1,5;2", { mediaType })).toBe("a;b\n1,5;2");
});

describe("an HTML page", () => {
  test.each([
    ["<style>p{}</style><script>go()</script><h2>Terms</h2><p>a&nbsp;&amp; b</p>", "## Terms\n\na\u00a0& b"],
    [
      '<p><s>20</s> 15 m<sup>2</sup> <a href="https://example.com/x">more</a></p>',
      "~~20~~ 15 m^2 more [https://example.com/x]",
    ],
    [
      '<img src="data:image/png;base64,AAAA" alt="Logo"> <input type=checkbox checked>Agreed',
      "[Picture: Logo] [x] Agreed",
    ],
    [
      "<table><caption>Q1</caption><form><tr><th colspan=2>All<tr><td>a<td>b</form></table>",
      "Q1\n\n| All | All |\n| a | b |",
    ],
    ["<table><tr><td>Dear Ann<td><table><tr><td>a<td>b</table></table>", "Dear Ann\n\n| a | b |"],
  ])("%s is read", async (html, text) => expect(await textOf("a.html", html)).toBe(text));

  test("is in the encoding that it declares, and no other is guessed", async () => {
    const page = (head) => Buffer.from(`${head}<p>Müller \x80</p>`, "latin1");
    expect(await textOf("a.html", page('<meta charset="windows-1252">'))).toBe("Müller €");
    await expect(textOf("a.html", page(""))).rejects.toThrow("line 1 is not valid UTF-8");
  });
});

describe("an e-mail", () => {
  const pdf = pdfOf(1, { lines: ["Total 19.99"] });
  const mail = emailOf("Order 7", [
    { type: "text/html; charset=windows-1252", content: Buffer.from("<p>Gr\xfc\xdfe, 5 \x80</p>", "latin1") },
    { type: "text/csv; charset=gbk", name: "list.csv", content: GBK },
    { type: UNSTATED, name: "terms.docx", content: wordOf([paragraph("Net 30")]) },
    { type: "application/pdf", name: "bill.pdf", content: pdf },
    { type: "image/png", name: "photo.png", content: PNG },
    { type: "application/pdf", name: "locked.pdf", content: pdfOf(1, { isEncrypted: true }) },
    { type: "application/zip", name: "all.zip", content: "PK" },
  ]);

  test("has its headers, its body and its attachments, and names those that cannot be read", async () => {
    const { text, files } = await converted("a.eml", mail);
    expect(text.split("\n\n")).toEqual([
      'From: "Jürgen" <j@example.com>\nTo: orders@example.com\nDate: Mon, 2 Mar 2026 00:30:00 +0100\nSubject: Order 7',
      "Grüße, 5 €",
      "[Attachment: list.csv]\n采购\n[End of list.csv]",
      "[Attachment: terms.docx]\nNet 30\n[End of terms.docx]",
      "[Attachment: bill.pdf]\n[Page 1]\nTotal 19.99\n[End of bill.pdf]",
      expect.stringMatching(/photo.png. It was not read: it is a picture/),
      expect.stringMatching(/locked.pdf. It was not read: it is encrypted/),
      expect.stringMatching(/all.zip. It was not read: it is application\/zip/),
    ]);
    expect(files).toEqual([]);
  });

  test.each(["\n", "\r"])("is the same with %j for each line ending", async (ending) => {
    expect(await textOf("a.eml", mail.toString().replaceAll("\r\n", ending))).toBe(await textOf("a.eml", mail));
  });

  test("hands its pictures and PDFs to a model that takes them", async () => {
    expect((await converted("a.eml", mail, { takesPdfs: true })).files).toEqual([
      { name: "bill.pdf", mediaType: "application/pdf", base64: pdf.toString("base64") },
      { name: "photo.png", mediaType: "image/png", base64: PNG.toString("base64") },
    ]);
  });

  test("is read inside others, to a depth of five", async () => {
    let content = emailOf("Level 7", []);
    for (let level = 6; level > 0; level--)
      content = emailOf(`Level ${level}`, [{ type: "message/rfc822", name: "earlier.eml", content }]);
    const text = await textOf("a.eml", content);
    expect(text.match(/Level \d/g)).toEqual([1, 2, 3, 4, 5].map((level) => `Level ${level}`));
    expect(text).toContain("it lies inside 5 other e-mails");
  });
});

test.each([
  ["a.pdf", /encrypted.*Save a copy without/, pdfOf(1, { isEncrypted: true })],
  ["a.pdf", /damaged, or is not a PDF/, pdfOf(1).subarray(0, 200)],
  ["a.docx", /encrypted/, LOCKED_OFFICE],
  ["a.xlsx", /encrypted/, LOCKED_OFFICE],
  ["a.docx", /Office 97-2003. Save it as a Word document/, OLD_OFFICE],
  ["a.docx", /is not a Word document/, workbookOf([{ name: "A", rows: [] }])],
  ["a.docx", /damaged/, wordOf([paragraph("cut")]).subarray(0, 500)],
  ["a.xlsx", /is not an Excel workbook/, wordOf([paragraph("words")])],
  ["a.xlsx", /damaged/, ""],
  ["a.png", /is not a PNG/, "words"],
  ["a.eml", /is not an e-mail/, "Dear Ann,\n\nthanks."],
  ["a.eml", /names no charset/, emailOf("Hi", [{ type: "text/plain", content: GBK }])],
  ["a.eml", /encrypted/, "From: a@example.com\nContent-Type: application/pkcs7-mime\n\nAAAA"],
])("%s is refused with %s", (name, message, content) =>
  expect(check({ name, mediaType: UNSTATED, bytes: Buffer.from(content) }, limits)).rejects.toMatchObject({
    code: "INVALID_INPUT",
    message: expect.stringMatching(message),
  }),
);
