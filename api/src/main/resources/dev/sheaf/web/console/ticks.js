// Round values to mark on an axis. Each function gives a list of [value, label].

const MOST = 6;
const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];
const TIME_STEPS = [[1, 5, 15, 30].map((n) => n * SECOND), [1, 5, 15, 30].map((n) => n * MINUTE), [1, 3, 6, 12].map((n) => n * HOUR), [1, 2, 7, 14].map((n) => n * DAY)].flat();
const MONTH_STEPS = [1, 2, 3, 6];
const MONTH = 30.44 * DAY;

function roundStep(span) {
  const power = 10 ** Math.floor(Math.log10(span / MOST));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => span / step <= MOST);
}

const multiples = (step, first, last) => Array.from({ length: Math.min(2 * MOST, last - first + 1) }, (_, i) => (first + i) * step);

const within = (step, low, high) => multiples(step, Math.ceil(low / step), Math.floor(high / step));

/** Written out, such a number would be wider than its chart. */
export const needsExponent = (number) => number !== 0 && (Math.abs(number) >= 1e21 || Math.abs(number) < 1e-9);

function labelled(values, step) {
  const notation = needsExponent(step) ? "scientific" : step >= 1000 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: 15, useGrouping: "min2" });
  return values.map((value) => [value, format.format(value + 0)]);
}

/** From at most `low` to at least `high`. */
export function coveringTicks(low, high) {
  const step = roundStep(high - low);
  return labelled(multiples(step, Math.floor(low / step), Math.ceil(high / step)), step);
}

export function numberTicks(low, high, areWhole) {
  const step = Math.max(roundStep(high - low), areWhole ? 1 : 0);
  return labelled(within(step, low, high), step);
}

/** In UTC. */
export function timeTicks(low, high) {
  const write = (values, parts) => values.map((value) => [value, new Date(value).toLocaleString("en", { timeZone: "UTC", hourCycle: "h23", ...parts })]);
  const step = TIME_STEPS.find((each) => (high - low) / each <= MOST);
  if (step) {
    const day = high - low > DAY && { month: "short", day: "numeric" };
    const time = step < DAY && { hour: "2-digit", minute: "2-digit", second: step < MINUTE ? "2-digit" : undefined };
    return write(within(step, low, high), { ...day, ...time });
  }
  const months = MONTH_STEPS.find((each) => (high - low) / MONTH / each <= MOST) ?? 12 * Math.max(1, roundStep((high - low) / MONTH / 12));
  const monthOf = (time) => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
  const starts = within(months, monthOf(low - 1) + 1, monthOf(high)).map((month) => new Date(0).setUTCFullYear(0, month));
  return write(starts, { year: "numeric", month: months < 12 ? "short" : undefined });
}
