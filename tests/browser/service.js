// The program under test, on a free port and with an empty database.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const program = process.env.CAUSAL_BOUNDS_PROGRAM ?? join(root, "target/release/causal-bounds");

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

export async function startService({ keyed = false, workers = 2 } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "causal-bounds-"));
  const database = ["--database", `sqlite://${folder}/test.db`];
  const key = keyed
    ? execFileSync(program, ["keys", ...database, "create", "tests"], { encoding: "utf8" }).trim()
    : "";
  const address = `127.0.0.1:${await freePort()}`;
  const options = ["--listen", address, "--workers", String(workers), "--log", "error"];
  const child = spawn(program, ["serve", ...database, ...options], { stdio: "inherit" });
  const exited = once(child, "exit");
  const url = `http://${address}`;
  while (!(await fetch(`${url}/readyz`).catch(() => ({}))).ok) {
    if (child.exitCode !== null) throw new Error("the service did not start");
    await setTimeout(50);
  }
  return {
    url,
    key,
    folder,
    /** Uploads a table and runs a job on it, with no page. */
    async job(table, request) {
      const send = async (path, options) => {
        const reply = await (await fetch(`${url}/v1/${path}`, options)).json();
        if (!reply.id) throw new Error(reply.detail);
        return reply;
      };
      const dataset = request.dataset ?? (await send("datasets", { method: "POST", body: table })).id;
      const headers = { "Content-Type": "application/json" };
      let job = await send("jobs", {
        method: "POST",
        headers,
        body: JSON.stringify({ ...request, dataset }),
      });
      while (!job.finished_at) job = await send(`jobs/${job.id}?wait=30`);
      return job;
    },
    /** Runs a client of this service, and gives what it printed. */
    run: (command, args, input) =>
      execFileSync(command, args, {
        input,
        encoding: "utf8",
        cwd: folder,
        env: { ...process.env, CAUSAL_BOUNDS_URL: url, CAUSAL_BOUNDS_KEY: key },
      }),
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
