// A request as code that repeats it on the uploaded dataset.

import { apiKey } from "./api.js";
import { button, fill, h } from "./dom.js";

/** @typedef {{flags: [string, string], list: [string, string], object: [string, string], pair: string, indent: string}} Syntax */

/** @type {Syntax} */
const PYTHON = { flags: ["False", "True"], list: ["[", "]"], object: ["{", "}"], pair: ": ", indent: "    " };
/** @type {Syntax} */
const R = {
  flags: ["FALSE", "TRUE"],
  list: ["list(", ")"],
  object: ["list(", ")"],
  pair: " = ",
  indent: "  ",
};

/**
 * JSON's strings and numbers mean the same in both languages.
 * @param {unknown} value
 * @param {Syntax} syntax
 * @returns {string}
 */
function literal(value, syntax, outermost = false) {
  if (typeof value === "boolean") return syntax.flags[Number(value)];
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return syntax.list.join(value.map((item) => literal(item, syntax)).join(", "));
  const stated = Object.entries(value).filter(([, item]) => item !== null && item !== undefined);
  const pairs = stated.map(([key, item]) => JSON.stringify(key) + syntax.pair + literal(item, syntax));
  if (!pairs.length && syntax === R) return "setNames(list(), character())";
  return syntax.object.join(
    outermost ? `\n${pairs.map((pair) => syntax.indent + pair).join(",\n")}\n` : pairs.join(", "),
  );
}

/**
 * The key is read from the environment, so that shared code does not hold it.
 * @type {Record<string, (job: JobRequest, keyed: boolean) => string>}
 */
const LANGUAGES = {
  curl: (job, keyed) => `url=${JSON.stringify(location.origin)}
api() { curl -sS --fail-with-body ${keyed ? '-H "Authorization: Bearer $CAUSAL_BOUNDS_KEY" ' : ""}"$@"; }

reply=$(api "$url/v1/jobs" -H 'Content-Type: application/json' --data-binary @- <<'JOB'
${JSON.stringify(job, null, 2)}
JOB
) && {
  job=$url/v1/jobs/$(echo "$reply" | cut -d '"' -f 4)
  api "$job/events" >/dev/null && api "$job"
} || echo "$reply"
`,
  Python: (job, keyed) => `${keyed ? "import os\n" : ""}import requests

url = ${JSON.stringify(location.origin)}
api = requests.Session()
${keyed ? 'api.headers["Authorization"] = "Bearer " + os.environ["CAUSAL_BOUNDS_KEY"]\n' : ""}
job = api.post(f"{url}/v1/jobs", json=${literal(job, PYTHON, true)}).json()
while job["status"] in ("queued", "running"):
    job = api.get(f"{url}/v1/jobs/{job['id']}?wait=30").json()
if job["status"] != "succeeded":
    raise RuntimeError(job)
print(job["result"]["effects"])
`,
  R: (job, keyed) => `library(httr2)

jobs <- request(${JSON.stringify(`${location.origin}/v1/jobs`)}) |>
${keyed ? '  req_auth_bearer_token(Sys.getenv("CAUSAL_BOUNDS_KEY")) |>\n' : ""}  req_error(body = \\(reply) resp_body_json(reply, check_type = FALSE)$detail)
send <- \\(call) call |> req_perform() |> resp_body_json(simplifyVector = TRUE)

job <- jobs |> req_body_json(${literal(job, R, true)}) |> send()
while (job$status %in% c("queued", "running")) {
  job <- jobs |> req_url_path_append(job$id) |> req_url_query(wait = 30) |> send()
}
if (job$status != "succeeded") stop(job$status, ": ", job$error$detail)
print(job$result$effects)
`,
};

/**
 * Buttons that copy the request, as it then stands, and show what they copied.
 * @param {JobRequest} request
 */
export function snippets(request) {
  const shown = h("div", { class: "stack snippet" });
  async function copy(/** @type {string} */ language) {
    const code = LANGUAGES[language](request, Boolean(apiKey()));
    const status = h("p", { class: "hint", role: "status" });
    fill(shown, status, h("pre", { tabindex: 0 }, code));
    // Browsers offer no clipboard to a page that is served over plain HTTP from another machine.
    const copied = await navigator.clipboard?.writeText(code).then(
      () => true,
      () => false,
    );
    status.textContent = copied
      ? "Copied. It uses the dataset that is already uploaded."
      : "Select this and copy it.";
  }
  return [
    Object.keys(LANGUAGES).map((language) => button(`Copy as ${language}`, () => copy(language))),
    shown,
  ];
}
