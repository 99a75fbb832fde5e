// A request as code that repeats it on the uploaded dataset. Nothing here needs a browser.

/**
 * @typedef {object} Subject
 * @property {string} url The service's address.
 * @property {JobRequest} request
 * @property {boolean} keyed The key is read from the environment, so that shared code does not hold it.
 */

/** @typedef {{flags: string[], none: string, list: string[], object: string[], pair: string}} Syntax */

/** @type {Syntax} */
const PYTHON = { flags: ["False", "True"], none: "None", list: ["[", "]"], object: ["{", "}"], pair: ": " };
/** @type {Syntax} */
const R = { flags: ["FALSE", "TRUE"], none: "NA", list: ["list(", ")"], object: ["list(", ")"], pair: " = " };

/** @param {object} object */
const stated = (object) => Object.entries(object).filter(([, item]) => item !== null && item !== undefined);

/**
 * JSON's strings and numbers mean the same in both languages.
 * @param {unknown} value
 * @param {Syntax} syntax
 * @returns {string}
 */
function literal(value, syntax) {
  if (value === null) return syntax.none;
  if (typeof value === "boolean") return syntax.flags[Number(value)];
  if (typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return syntax.list.join(value.map((item) => literal(item, syntax)).join(", "));
  const pairs = stated(value).map(([key, item]) => JSON.stringify(key) + syntax.pair + literal(item, syntax));
  return !pairs.length && syntax === R
    ? "setNames(list(), character())"
    : syntax.object.join(pairs.join(", "));
}

/** @type {Record<string, (subject: Subject) => string>} */
export const LANGUAGES = {
  // In a subshell, so that a failure sets the status without closing the user's terminal.
  curl: ({ url, request, keyed }) => `(
url=${JSON.stringify(url)}
api() { curl -sS --fail-with-body ${keyed ? '-H "Authorization: Bearer $CAUSAL_BOUNDS_KEY" ' : ""}"$@"; }
status() { printf %s "$reply" | cut -d '"' -f 8; }

reply=$(api "$url/v1/jobs" -H 'Content-Type: application/json' --data-binary @- <<'JOB'
${JSON.stringify(request, null, 2)}
JOB
)
job=$url/v1/jobs/$(printf %s "$reply" | cut -d '"' -f 4)
while [ "$(status)" = queued ] || [ "$(status)" = running ]; do reply=$(api "$job?wait=30"); done
printf '%s\\n' "$reply"
[ "$(status)" = succeeded ]
)
`,
  Python: ({ url, request }) => `import causal_bounds as cb

# In place of the dataset's id, a file's path or a data frame may come first.
result = cb.Client(${JSON.stringify(url)}).bounds(
${stated(request)
  .map(([name, value]) => `    ${name}=${literal(value, PYTHON)},`)
  .join("\n")}
)
print(result.effects.to_csv(index=False))
`,
  R: ({ url, request, keyed }) => `library(httr2)

jobs <- request(${JSON.stringify(`${url}/v1/jobs`)}) |>
${keyed ? '  req_auth_bearer_token(Sys.getenv("CAUSAL_BOUNDS_KEY")) |>\n' : ""}  req_error(body = \\(reply) resp_body_json(reply, check_type = FALSE)$detail)
send <- \\(call) call |> req_perform() |> resp_body_json(simplifyVector = TRUE)

job <- jobs |> req_body_json(list(
${stated(request)
  .map(([name, value]) => `  ${name} = ${literal(value, R)}`)
  .join(",\n")}
)) |> send()
while (job$status %in% c("queued", "running")) {
  job <- jobs |> req_url_path_append(job$id) |> req_url_query(wait = 30) |> send()
}
if (job$status != "succeeded") stop(job$status, ": ", job$error$detail)
print(job$result$effects)
`,
};
