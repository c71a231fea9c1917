// Starts SeaweedFS, found on PATH, as an S3 server that checks signatures.
import assert from "node:assert/strict";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { freePorts } from "../support/machine.ts";
import { until } from "../support/project.ts";

/** `await using s3 = await s3Server()`. It has one empty bucket, "docs"; `env` holds its key. */
export async function s3Server() {
  const folder = Deno.makeTempDirSync({ prefix: "ctx-s3-" });
  const [accessKey, secretKey] = ["test-key", "test-secret-key"];
  const identity = { name: "test", credentials: [{ accessKey, secretKey }], actions: ["Admin"] };
  Deno.writeTextFileSync(join(folder, "s3.json"), JSON.stringify({ identities: [identity] }));
  const ports = freePorts(8);
  const args = [
    ...["server", "-s3", "-dir=.", "-s3.config=s3.json", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"],
    ...["-master.volumeSizeLimitMB=16", "-volume.minFreeSpace=0", "-s3.port.iceberg=0"],
    "-master.telemetry=false",
    ...["master", "volume", "filer", "s3"].flatMap((part, i) => [
      `-${part}.port=${ports[i]}`,
      `-${part}.port.grpc=${ports[i + 4]}`,
    ]),
  ];
  let child;
  try {
    child = new Deno.Command("weed", { args, cwd: folder, stdout: "null", stderr: "piped" })
      .spawn();
  } catch (cause) {
    Deno.removeSync(folder, { recursive: true });
    throw new Error("these tests need SeaweedFS's weed on PATH", { cause });
  }
  let exitLog;
  const ended = Promise.all([new Response(child.stderr).text(), child.status])
    .then(([log]) => exitLog = log);
  const stop = async () => {
    if (exitLog === undefined) child.kill("SIGKILL");
    await ended;
    Deno.removeSync(folder, { recursive: true });
  };

  const url = `http://127.0.0.1:${ports[3]}`;
  const client = new AwsClient({
    accessKeyId: accessKey,
    secretAccessKey: secretKey,
    service: "s3",
  });
  const request = async (method, key, body) => {
    const path = key && `/${key.split("/").map(encodeURIComponent).join("/")}`;
    const response = await client.fetch(`${url}/docs${path}`, { method, body });
    assert.ok(response.ok, await response.text());
    return true;
  };
  try {
    await until(() => {
      if (exitLog !== undefined) throw new Error(`weed exited:\n${exitLog.slice(-2000)}`);
      return request("PUT", "").catch(() => false);
    }, "SeaweedFS to make a bucket");
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    url,
    env: { AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey },
    put: (key, body) => request("PUT", key, body),
    remove: (key) => request("DELETE", key),
    [Symbol.asyncDispose]: stop,
  };
}
