import { expect, test } from "vitest";
import { personalData } from "../../activities/evaluators/personal-data/gate.ts";
import { piecesOf, plainText } from "../../activities/logic/documents/markdown.ts";
import { documentSettingsSchema } from "../../infra/config/documents.ts";

function found(markdown, settings = {}) {
  const gate = personalData(documentSettingsSchema.parse({ personalData: settings }).personalData);
  const blocks = piecesOf(markdown).map((piece) => ({ id: "b1", ...piece, text: plainText(piece) }));
  return gate.run({ blocks }).findings.map(({ message }) => /It has (.*?)\./.exec(message)[1]);
}

const NUMBERS = {
  US: ["415 555 2671", "415.555.2671", "(415)555-2671", "1-800-555-0199", "1 415 555 2671", "415-555-2671x12"],
  GB: ["07911 123456", "07911123456", "020 7946 0958", "(020) 7946 0958", "+44 (0)20 7946 0958", "0044 7911 123456"],
  FR: ["06 12 34 56 78", "06.12.34.56.78", "0612345678", "+33 6 12 34 56 78", "06\u00a012\u00a034\u00a056\u00a078"],
  CN: ["13812345678", "138 1234 5678", "1381 234 5678", "01062345678", "0755-23456789", "(+86) 13812345678"],
  DE: ["030/12345678", "0171 / 1234567", "0171 123 45 67", "+49 30 123456"],
  others: ["06-12345678", "612 34 56 78", "98765 43210", "090-1234-5678", "0412 345 678", "(11) 96123-4567"],
  anywhere: ["+852 2123 4567", "+254712123456", "+7 912 345-67-89"],
};

test.each(Object.values(NUMBERS).flat())("%s is a phone number, wherever it stands", (number) => {
  const places = ["N", "Ask Ann (N).", "请找N谢谢", "Room 12, N", "2024-03-15 N", "| a | b |\n|-|-|\n| 7 | **N** |"];
  for (const place of places) expect(found(place.replace("N", number)), place).toEqual(["a phone number"]);
});

test.each([
  "Tel13812345678",
  "TEL-13812345678",
  "Zhang13812345678",
  "Phone: 555-2671",
  "Call me at 4155552671",
  "电话：62345678",
  "[Ann](tel:4155552671)",
  "https://wa.me/8613812345678",
  "To order: 415 555 2671",
  "Thanks for your order. 13812345678",
  "Order at 01062345678",
  "Order by phone: 13812345678",
  "13812345678 13912345678",
  "13812345678/13912345678",
  "Room 12 415 555 2671 24 hours",
  "Desk 4 020 7946 0958",
  "Ann is on 415 555\n2671 today",
  "联系13812345678万先生",
  "Ann 415 555 2671 $20 an hour",
])("%j has a phone number", (text) => {
  expect(found(text)).toEqual(["a phone number"]);
});

test.each([
  ...["Revenue 13500000000 yuan", "营收13500000000元", "¥13500000000", "USD 13500000000", "13500000000.00"],
  ...["13 500 000 000", "13.500.000.000", "1,350,000,000", "612 345 678", "+13500000000 yuan", "0.4155552671"],
  ...["Revenue was 13500000000.", "It holds 17179869184 bytes", "Mobile: 12500000 users"],
  ...["2024-03-15 10:30:00", "01.02.2024 10.30", "01/02/2024 - 05/02/2024", "03-04-2024 0930", "01.02.24-05.02.24"],
  ...["Call on 2024-03-15", "Call on 20240315", "Call at 09.00-17.00", "2019 2020 2021 2022", "1700000000"],
  ...["Order 13812345678", "订单号：13812345678", "Invoice no. 0123456789", "INV-0123456789", "PO-2024-001234"],
  ...["4155552671", "2024-001234", "112-1234567-1234567", "0000123456", "02134-1234", "Call about order 4155552671"],
  ...["v10.0.19045.3803", "120.0.6099.109", "0.12.345.6789", "1.2.3+20240315", "ISBN 0-306-40615-2"],
  ...["DE89 3704 0044 0532 0130 00", "NL91 ABNA 0417 1643 00", "4111 1111 1111 1111", "9f3c13812345678d"],
  ...["550e8400-e29b-41d4-a716-013812345678", "100 200 300 400 500", "37.7749295, -122.4194155"],
  ...["git@github.com:org/repo.git", "git clone git@gitlab.com:org/repo", "ssh://git@github.com/org/repo.git"],
  ...["ssh -T git@github.com", "scp a deploy@host.example.com:/srv", "postgres://app:pw@db.example.com/app"],
  "react@19.0.0-rc.next",
])("%j has no personal data", (text) => {
  expect(found(text)).toEqual([]);
});

test.each([
  "ann@example.com: she knows",
  "ann@example.com:she/her",
  "git@example.com",
  "https://example.com/people/ann@example.com",
  "git@github.com:org/repo.git by ann@example.com",
])("%j has an e-mail address", (text) => {
  expect(found(text)).toEqual(["an e-mail address"]);
});

test("an allowed number passes in any spelling, and hides no other", () => {
  const settings = { allow: ["+44 20 7946 0958", "415-555-2671"] };
  for (const text of ["Tel 020 7946 0958", "+44 (0)20 7946 0958", "Call +1 (415) 555 2671", "tel:+14155552671"])
    expect(found(text, settings), text).toEqual([]);
  for (const text of ["020 7946 0959", "415-555-2671 415-555-2672", "212-555-2671"])
    expect(found(text, settings), text).toEqual(["a phone number"]);
});

test("`countries` says whose numbers are found without a country code", () => {
  expect(found("8 (912) 345-67-89")).toEqual([]);
  expect(found("8 (912) 345-67-89", { countries: ["RU"] })).toEqual(["a phone number"]);
  expect(found("13812345678", { countries: ["RU"] })).toEqual([]);
  expect(found("+86 138 1234 5678", { countries: [] })).toEqual(["a phone number"]);
  expect(() => found("", { countries: ["UK"] })).toThrow("such as GB");
});
