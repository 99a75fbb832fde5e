// Numbers as people type and read them.

/** The decimal mark of the user's language. */
const MARK = (0.5).toLocaleString(undefined, { numberingSystem: "latn" }).includes(",") ? "," : ".";

/** @param {string} text */
export const plainMinus = (text) => text.replaceAll("−", "-");

/**
 * Either decimal mark is understood. Throws where the mark may as well group thousands.
 * @param {string} text
 */
export function parseNumber(text) {
  const plain = plainMinus(text).trim();
  const value = Number(plain.replace(",", "."));
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(plain) || !Number.isFinite(value))
    throw new Error(`“${plain}” is not a number. Write one such as ${typed(12.5)}.`);
  if (/^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(plain) && !plain.includes(MARK))
    throw new Error(
      `“${plain}” could be ${plain.replace(/[.,]/, "")} or ${typed(value)}. Write one of those.`,
    );
  return value;
}

/** @param {string} text */
export function parseNumbers(text) {
  const parts = text.split(/,?\s+|;|,$/).filter(Boolean);
  const unclear = parts.find((part) => MARK === "." && part.includes(","));
  if (unclear)
    throw new Error(`“${unclear}” is unclear. Write decimals as 12.5, and put a space between numbers.`);
  return parts.map(parseNumber);
}

/**
 * Text that is parsed as exactly these numbers.
 * @param {unknown} numbers
 */
export const typed = (numbers) =>
  [numbers ?? []]
    .flat()
    .map((number) => String(number).replace(".", MARK))
    .join(MARK === "," ? "; " : ", ");

/**
 * A value for display: numbers keep four significant digits.
 * @param {Level} value
 */
export const shown = (value) =>
  typeof value === "number" && !Number.isInteger(value)
    ? String(Number(Math.abs(value) < 1000 ? value.toPrecision(4) : value.toFixed(1)))
    : String(value);

/** A figure smaller than this share of its neighbours is a solver's error. */
const NOISE = 1e-7;

/**
 * A range rounded as the service's words are: to the third digit of the width of `scale`.
 * @param {Span | null | undefined} span
 * @param {Span | null} [scale]
 */
export function range(span, scale = span) {
  if (!span) return "none";
  const [lower, upper] = [span.lower ?? -Infinity, span.upper ?? Infinity];
  const width = (scale?.upper ?? Infinity) - (scale?.lower ?? -Infinity);
  const floor =
    NOISE *
    Math.max(...[span, scale].flatMap((one) => [one?.lower, one?.upper]).map((end) => Math.abs(end ?? 0)));
  const place = (/** @type {number} */ value) => Math.floor(Math.log10(Math.abs(value)));
  const [from, to] = [lower, upper].map((end) => {
    if (Math.abs(end) <= floor) return "0";
    const digits = width > floor && Number.isFinite(width + end) ? 3 + place(end) - place(width) : 4;
    return end.toLocaleString("en", { maximumSignificantDigits: Math.max(2, digits) }).replace("-", "−");
  });
  return from === to ? from : `${from} to ${to}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} time */
export const dated = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
