// The API reference: Swagger UI, pointed at this service and given an example job that runs.

import { example, upload } from "./api.js";
import { apiKey } from "./key.js";
import { BASE, address } from "./screen.js";

/** Stands for the id of the example's data, which are uploaded when the job is first sent. */
const PLACEHOLDER = "EXAMPLE";
const { file, request } = await example("fertiliser");
/** @type {Dataset | undefined} */
let dataset;

/** @param {Description} description */
function tailored(description) {
  const copy = structuredClone(description);
  copy.paths["/v1/jobs"].post.requestBody.content["application/json"].example = {
    dataset: PLACEHOLDER,
    ...request,
  };
  return { ...copy, servers: [{ url: BASE }] };
}

SwaggerUIBundle({
  domNode: document.querySelector("main"),
  url: address("openapi.yaml"),
  // By default it asks an outside service to validate the description.
  validatorUrl: "none",
  tryItOutEnabled: true,
  plugins: [
    () => ({
      statePlugins: {
        spec: {
          wrapActions: {
            updateJsonSpec:
              (/** @type {(description: object) => unknown} */ update) =>
              (/** @type {Description} */ description) =>
                update(tailored(description)),
          },
        },
      },
    }),
  ],
  async requestInterceptor(/** @type {{body?: unknown, headers: Record<string, string>}} */ call) {
    if (typeof call.body === "string" && call.body.includes(`"${PLACEHOLDER}"`)) {
      dataset ??= await upload(file, {});
      call.body = call.body.replace(`"${PLACEHOLDER}"`, `"${dataset.id}"`);
    }
    if (apiKey()) call.headers.Authorization ??= `Bearer ${apiKey()}`;
    return call;
  },
});
