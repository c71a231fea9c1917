import { format, getFormatDateInfo } from "numfmt";

/**
 * The formats that a workbook names by number alone. The short dates follow the reader's country,
 * so they are written as ISO 8601, which cannot be misread.
 */
const BUILT_IN: Record<number, string> = {
  1: "0",
  2: "0.00",
  3: "#,##0",
  4: "#,##0.00",
  9: "0%",
  10: "0.00%",
  11: "0.00E+00",
  12: "# ?/?",
  13: "# ??/??",
  14: "yyyy-mm-dd",
  15: "d-mmm-yy",
  16: "d-mmm",
  17: "mmm-yy",
  18: "h:mm AM/PM",
  19: "h:mm:ss AM/PM",
  20: "hh:mm",
  21: "hh:mm:ss",
  22: "yyyy-mm-dd hh:mm",
  37: "#,##0;(#,##0)",
  38: "#,##0;(#,##0)",
  39: "#,##0.00;(#,##0.00)",
  40: "#,##0.00;(#,##0.00)",
  45: "mm:ss",
  46: "[h]:mm:ss",
  47: "mm:ss.0",
  48: "##0.0E+0",
};

/** The format with this number, if it is built in. */
export function builtInFormat(id: number): string | undefined {
  // Chinese, Japanese and Korean editions number their own dates and times here.
  if (id === 32 || id === 33) return BUILT_IN[id - 12];
  return BUILT_IN[(id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 14 : id];
}

/** The longest format that Excel takes. */
const MAX_CODE_LENGTH = 255;
/** How many days later than the usual one the 1904 date system starts. */
const DAYS_TO_1904 = 1462;

/** Gives the function that shows a stored number in the format `code`, as a sheet does. */
export function numberShower(code = "General", from1904 = false): (stored: string) => string {
  const isGeneral = /^(general|@|)$/i.test(code) || code.length > MAX_CODE_LENGTH;
  const shift = from1904 && getFormatDateInfo(code).type.startsWith("date") ? DAYS_TO_1904 : 0;
  return (stored) => {
    const value = Number(stored);
    if (!stored.trim() || !Number.isFinite(value)) return stored;
    const shown = isGeneral ? "" : format(code, value + shift, { throws: false, invalid: "" });
    // A sheet keeps 15 digits. It shortens a long number only to fit a column, so this does not.
    return shown.trim() || (Number.isInteger(value) ? `${value}` : `${+value.toPrecision(15)}`);
  };
}
