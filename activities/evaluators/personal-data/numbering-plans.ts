/** What the numbering plans of some countries say about a row of digits. */
import examples from "libphonenumber-js/examples.mobile.json";
import {
  type CountryCode,
  getExampleNumber,
  type PhoneNumber,
  parsePhoneNumberFromString,
} from "libphonenumber-js/max";

export const digitsOf = (text: string): string => text.replace(/\D/g, "");

/** For "(415) 555-2671", this is "3 3 4". */
function groupingOf(text: string): string {
  return (text.match(/\d+/g) ?? []).map(({ length }) => length).join(" ");
}

/** How a number is written at home, from abroad without the plus sign, and with no prefix at all. */
function spellingsOf(number: PhoneNumber): string[] {
  const abroad = number.formatInternational();
  return [number.formatNational(), abroad, abroad.replace(/^\S+ /, "")];
}

export class NumberingPlans {
  readonly #countries: readonly CountryCode[];
  /** For each way of grouping digits, the countries that write their mobile numbers so. */
  readonly #byGrouping = new Map<string, Set<CountryCode>>();

  constructor(countries: readonly CountryCode[]) {
    this.#countries = countries;
    for (const country of countries) {
      const example = getExampleNumber(country, examples);
      for (const grouping of example ? spellingsOf(example).map(groupingOf) : [])
        this.#byGrouping.set(grouping, (this.#byGrouping.get(grouping) ?? new Set()).add(country));
    }
  }

  /** For digits that start with the code of any country. A `possible` number has the right length, and no more. */
  isInternational(digits: string, degree: "possible" | "valid"): boolean {
    const number = parsePhoneNumberFromString(`+${digits}`);
    return (degree === "valid" ? number?.isValid() : number?.isPossible()) ?? false;
  }

  /** Whether one of the countries has this number, and dials it with just these digits. */
  isDialled(written: string, { asGrouped = false } = {}): boolean {
    const form = asGrouped ? groupingOf : digitsOf;
    return this.#countries.some((country) => {
      const number = parsePhoneNumberFromString(digitsOf(written), country);
      return number?.isValid() && form(number.formatNational()) === form(written);
    });
  }

  /** Whether it is a number of a country that groups the digits of its mobile numbers in this way. */
  isGroupedAsMobile(written: string): boolean {
    return [...(this.#byGrouping.get(groupingOf(written)) ?? [])].some((country) => {
      const number = parsePhoneNumberFromString(digitsOf(written), country);
      return number?.isValid() && spellingsOf(number).some((spelling) => digitsOf(spelling) === digitsOf(written));
    });
  }

  /** China's mobile numbers are mostly written with no spaces and no prefix, and few other numbers have their form. */
  isChineseMobile(digits: string): boolean {
    return this.#countries.includes("CN") && /^(?:86)?1[3-9]\d{9}$/.test(digits);
  }
}
