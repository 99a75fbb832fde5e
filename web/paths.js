// Places inside a request. A key may be any column's name, even __proto__.

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * @param {unknown} root
 * @param {Path} path
 * @returns {unknown}
 */
export const get = (root, path) =>
  path.reduce((part, key) => (part ? Object.getOwnPropertyDescriptor(part, key)?.value : undefined), root);

/**
 * Makes the objects on the way. Undefined removes the place, and makes none.
 * @param {object} root
 * @param {Path} path
 * @param {unknown} value
 */
export function set(root, [key, ...rest], value) {
  if (rest.length) {
    const inner = get(root, [key]) ?? {};
    set(inner, rest, value);
    if (value === undefined) return;
    value = inner;
  }
  if (value === undefined) Reflect.deleteProperty(root, key);
  else Object.defineProperty(root, key, { value, enumerable: true, configurable: true, writable: true });
}

/**
 * @param {Path} path
 * @param {Path} start
 */
export const isUnder = (path, start) => start.every((key, index) => path[index] === key);

/**
 * The paths at which two values differ. Objects of a `type`, such as a method, differ as wholes.
 * @param {unknown} a
 * @param {unknown} b
 * @param {Path} path
 * @returns {Path[]}
 */
export function differences(a, b, path = []) {
  const isMap = (/** @type {unknown} */ value) => isObject(value) && Object.keys(value).length > 0;
  if (a === undefined && isMap(b)) a = {};
  if (b === undefined && isMap(a)) b = {};
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || Array.isArray(a) !== Array.isArray(b))
    return a === b ? [] : [path];
  const keys = [...new Set([...Object.keys(a), ...Object.keys(b)])];
  const inner = keys.flatMap((key) => differences(get(a, [key]), get(b, [key]), [...path, key]));
  const isWhole = Array.isArray(a) || ["method", "response"].includes(path.at(-1) ?? "");
  return inner.length && (isWhole || get(a, ["type"]) !== get(b, ["type"])) ? [path] : inner;
}

const DEFAULTS = /** @type {[Path, unknown][]} */ ([
  [["assume", "response"], { type: "auto" }],
  [["method"], { type: "auto" }],
  [["confidence"], 0.95],
  [["seed"], 0],
]);

/**
 * A request as the form writes it. The service spells out some defaults, and leaves out others.
 * @param {JobRequest} request
 * @returns {JobRequest}
 */
export function canonical(request) {
  const copy = structuredClone({ assume: {}, estimand: { type: /** @type {const} */ ("mean") }, ...request });
  for (const [path, value] of DEFAULTS) {
    if (!differences(get(copy, path), value).length) set(copy, path, undefined);
  }
  return copy;
}
