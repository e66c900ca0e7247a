/** Numbers, money and dates as people of a language and a country write them. */
import { DateTime } from "luxon";
import { own } from "../../../contract/json.ts";
import { listed } from "../../../contract/text.ts";
import { zoneOf } from "../../time/zone.ts";
import { burn } from "../runtime/fuel.ts";
import { MACHINE_DATA, TIME_SETTINGS } from "../runtime/hidden-names.ts";
import { asDecimal, asString, asWhole, wrongType } from "../runtime/values.ts";
import type { Functions } from "./function.ts";
import { asTimestamp } from "./time.ts";

const STEPS_PER_FORMAT = 200;
const MOST_PLACES = 20;
const LONGEST_PATTERN = 200;
const DATE_STYLES: Record<string, Intl.DateTimeFormatOptions> = {
  short: { dateStyle: "short" },
  medium: { dateStyle: "medium" },
  long: { dateStyle: "long" },
  full: { dateStyle: "full" },
  time: { timeStyle: "short" },
  datetime: { dateStyle: "medium", timeStyle: "short" },
};
/** As ISO 4217 has them. */
const WITHOUT_CENTS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(" ");
const PATTERN_FIELD = /^(?:yy|yyyy|M{1,4}|dd?|EEEE?|HH?|hh?|mm|ss|a|ZZZ?Z?)$/;

/** `Intl` would take the machine's own locale in the place of one that it does not know. */
function localeOf(value: unknown): string {
  const name = asString(value).replaceAll("_", "-");
  burn(STEPS_PER_FORMAT);
  const isTag = /^[a-z]{2,3}(?:-[a-z]{4})?(?:-[a-z]{2}|-\d{3})?$/i.test(name);
  const [known] = isTag ? Intl.NumberFormat.supportedLocalesOf(name) : [];
  if (known === undefined) throw wrongType('a locale such as "en-US" or "de"', value);
  return known;
}

function numberText(value: unknown, locale: unknown, options: Intl.NumberFormatOptions): string {
  const format = new Intl.NumberFormat(localeOf(locale), options);
  const number = asDecimal(value).toDecimalPlaces(format.resolvedOptions().maximumFractionDigits ?? MOST_PLACES);
  if (!number.isFinite()) throw wrongType("a finite number", value);
  return format.format(number.toFixed() as `${number}`);
}

/** Other libraries give `YYYY` and `DD` other meanings, so only the fields that all agree on are taken. */
function patternOf(style: string): string {
  const fields: string[] = style.replace(/'[^']*'/g, " ").match(/([a-zA-Z])\1*/g) ?? [];
  const takesMinutesForMonth =
    fields.includes("mm") && (!fields.some((one) => /^h/i.test(one)) || /y\Wmm|d\Wmm/.test(style));
  if (
    !takesMinutesForMonth &&
    style.length <= LONGEST_PATTERN &&
    fields.length > 0 &&
    fields.every((one) => PATTERN_FIELD.test(one))
  )
    return style;
  throw wrongType(`one of ${listed(Object.keys(DATE_STYLES))}, or a pattern such as "yyyy-MM-dd HH:mm"`, style);
}

export const LOCALE: Functions = {
  formatNumber: {
    takes: [2, 3],
    example: [1, "en", 2],
    gives: "text",
    reads: () => [MACHINE_DATA],
    run([value, locale, places]) {
      const fixed = places === undefined ? undefined : asWhole(places, 0, MOST_PLACES);
      return numberText(value, locale, {
        minimumFractionDigits: fixed ?? 0,
        maximumFractionDigits: fixed ?? MOST_PLACES,
      });
    },
  },
  formatMoney: {
    takes: [3, 3],
    example: [1, "en", "EUR"],
    gives: "text",
    reads: () => [MACHINE_DATA],
    run([value, locale, code]) {
      const currency = asString(code).toUpperCase();
      if (!Intl.supportedValuesOf("currency").includes(currency)) throw wrongType('a currency such as "EUR"', code);
      const options = { style: "currency", currency } as const;
      // Locale data leaves out the cents of some currencies that have them.
      const isCut = new Intl.NumberFormat("en", options).resolvedOptions().maximumFractionDigits === 0;
      const needsCents = isCut && !WITHOUT_CENTS.includes(currency) && !asDecimal(value).isInteger();
      return numberText(value, locale, { ...options, ...(needsCents && { minimumFractionDigits: 2 }) });
    },
  },
  formatDate: {
    takes: [2, 4],
    example: [new Date(0), "en", "medium", "UTC"],
    gives: "text",
    reads: () => [MACHINE_DATA, TIME_SETTINGS],
    run([value, locale, style = "medium", named], { time }) {
      const zone = named === undefined ? time.timeZone : asString(named);
      const moment = DateTime.fromJSDate(asTimestamp(value, zone), { zone: zoneOf(zone) }).setLocale(localeOf(locale));
      const options = own(DATE_STYLES, asString(style));
      return options ? moment.toLocaleString(options) : moment.toFormat(patternOf(asString(style)));
    },
  },
};
