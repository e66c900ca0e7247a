export const DECIMAL_MARKS = ["point", "comma"] as const;
export const DATE_ORDERS = ["dmy", "mdy"] as const;
export const MARKDOWN_LAYOUTS = ["tables", "sections", "items"] as const;

/** The flags of `knowledge import` that say how to read the file. */
export interface ImportOptions {
  keyColumn?: string | undefined;
  valueColumn?: string | undefined;
  ignoreColumn?: string[] | undefined;
  /** Every value is text, as it is written. */
  text?: boolean | undefined;
  decimal?: (typeof DECIMAL_MARKS)[number] | undefined;
  dates?: (typeof DATE_ORDERS)[number] | undefined;
  layout?: (typeof MARKDOWN_LAYOUTS)[number] | undefined;
  skipBadRows?: boolean | undefined;
}
