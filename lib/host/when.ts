// Ages and dates as people type them.
import { InputError } from "../base/errors.ts";

/** A moment: a `Date`, a date or time in ISO form (UTC unless it says), or an age such as `7d`. */
export type When = Date | string;

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

/** The milliseconds in an age such as `30d`; undefined if the text is not one. */
export function ageOf(text: string): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(text.trim()) ?? [];
  return unit ? Number(amount) * UNIT_SECONDS[unit]! * 1000 : undefined;
}

function parsed(text: string): number {
  const age = ageOf(text);
  if (age !== undefined) return Math.max(0, Math.round(Date.now() - age));
  const [, day, time = "00:00", zone = "Z"] = DATE.exec(text.trim()) ?? [];
  // `Date` would take February 30 for a day in March.
  const exists = new Date(`${day}T00:00Z`).toJSON()?.slice(0, 10) === day;
  return exists ? Date.parse(`${day}T${time}${zone}`) : NaN;
}

/** In Unix milliseconds. */
export function momentOf(when: When | undefined): number | undefined {
  if (when === undefined) return;
  const moment = when instanceof Date ? when.getTime() : parsed(when);
  if (!Number.isNaN(moment)) return moment;
  throw new InputError("usage", `${JSON.stringify(String(when))} is neither a date nor an age`, {
    hint: "give a date such as 2027-01-31 or 2027-01-31T09:00 (UTC), or an age such as 12h or 7d",
  });
}
