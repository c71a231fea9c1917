import { AwsV4Signer } from "aws4fetch";
import { optionalEnv } from "../../base/env.ts";
import { CtxError, InputError } from "../../base/errors.ts";
import { readSecret } from "../../base/secrets.ts";
import { decodeText } from "../../base/text.ts";
import type { Config } from "../../config/config_schema.ts";
import type { Workspace } from "../../config/workspace.ts";
import { type Answer, requesting, send } from "../http.ts";
import { visitXml } from "../xml.ts";
import { type Connector, MAX_ITEM_BYTES, type ScanContext, type SourceItem } from "./connector.ts";
import { Selection } from "./selection.ts";

type S3Config = Config["connectors"]["s3"][string];
type Fields = Record<string, string | undefined>;

/** Percent-encodes all that AWS's signature does, so that what is signed is what is sent. */
function encode(text: string): string {
  return encodeURIComponent(text)
    .replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

function bucketUrl({ bucket, region, endpoint_url }: S3Config, name: string): string {
  // Both go into a host name, where a slash would send the credentials' signature elsewhere.
  if (!/^\w[\w.-]*$/.test(bucket) || !/^[\w-]+$/.test(region)) {
    throw new InputError("invalid_config", `"${bucket}" in "${region}" is no bucket and region`, {
      hint: `in [connectors.s3.${name}] give the bucket's name alone, and any path as prefix`,
    });
  }
  if (endpoint_url) return `${endpoint_url.replace(/\/+$/, "")}/${bucket}`;
  const host = `s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  // AWS's certificate covers one label of a host name only.
  return /^[a-z\d-]+$/.test(bucket) ? `https://${bucket}.${host}` : `https://${host}/${bucket}`;
}

/** The leaf elements of an answer: those of each listed object, and the rest. */
function parseAnswer({ body }: Answer): { root?: string; fields: Fields; objects: Fields[] } {
  const [fields, objects]: [Fields, Fields[]] = [{}, []];
  let [current, root]: [Fields, string?] = [fields];
  visitXml(decodeText(body).text, {
    open(name) {
      root ??= name;
      if (name === "Contents") objects.push(current = {});
    },
    close(name, text) {
      if (name === "Contents") current = fields;
      else current[name] = text;
    },
  });
  return { root, fields, objects };
}

/** The connector of `[connectors.s3.NAME]`. With no AWS_ACCESS_KEY_ID, its requests are anonymous. */
export function s3Connector(workspace: Workspace, name: string): Connector {
  const config = workspace.config.connectors.s3[name]!;
  const { bucket, prefix, region } = config;
  const base = bucketUrl(config, name);
  const selection = new Selection(config);
  const fault = (why: string, hint = `check [connectors.s3.${name}]`) =>
    new CtxError("s3_error", `s3://${bucket}: ${why}`, { hint });

  async function signed(url: string): Promise<Request> {
    const accessKeyId = optionalEnv("AWS_ACCESS_KEY_ID");
    if (!accessKeyId) return new Request(url);
    const { headers } = await new AwsV4Signer({
      ...{ url, region, accessKeyId, service: "s3" },
      secretAccessKey: readSecret({ env: "AWS_SECRET_ACCESS_KEY" }),
      sessionToken: optionalEnv("AWS_SESSION_TOKEN"),
    }).sign();
    return new Request(url, { headers });
  }

  async function get(path: string, signal?: AbortSignal): Promise<Answer> {
    const how = { retries: 3, timeoutMs: 30_000, maxBytes: MAX_ITEM_BYTES, signal };
    const answer = await send(base, requesting(() => signed(`${base}/${path}`)), how);
    if (answer.status === 200) return answer;
    const { Code, Message } = parseAnswer(answer).fields;
    throw fault(
      [`HTTP ${answer.status}`, Code, Message].filter(Boolean).join(": "),
      answer.status === 403 || answer.status === 401
        ? "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to a key that may list and read the bucket"
        : `check bucket, region and endpoint_url in [connectors.s3.${name}]`,
    );
  }

  async function* scan({ signal }: ScanContext): AsyncGenerator<SourceItem> {
    const tokens = new Set<string>();
    let next = "";
    while (true) {
      const query = `?list-type=2&encoding-type=url&prefix=${encode(prefix)}${next}`;
      const { root, fields, objects } = parseAnswer(await get(query, signal));
      // Taking a proxy's page or a cut-off answer for an empty bucket would empty the index.
      if (root !== "ListBucketResult" || !fields.IsTruncated) {
        throw fault("the answer is no listing");
      }
      for (const { Key = "", ETag, LastModified, Size } of objects) {
        const encoded = fields.EncodingType === "url";
        const key = encoded ? decodeURIComponent(Key.replaceAll("+", " ")) : Key;
        const folder = key.startsWith(`${prefix}/`) ? prefix.length : prefix.lastIndexOf("/");
        const source_id = key.slice(folder + 1);
        if (key.endsWith("/") || !source_id || !selection.has(source_id)) continue;
        yield {
          source_id,
          version: ETag,
          size: Number(Size),
          updated_at: LastModified,
          source_url: `s3://${bucket}/${key}`,
          metadata: { etag: ETag?.replaceAll('"', "") ?? null },
          async body() {
            // A URL drops these segments, and would fetch another object.
            if (/(^|\/)\.\.?(\/|$)/.test(key)) throw new Error('its key has a "." or ".." segment');
            return (await get(key.split("/").map(encode).join("/"), signal)).body;
          },
        };
      }
      if (fields.IsTruncated !== "true") return;
      const token = fields.NextContinuationToken;
      if (!token || tokens.has(token)) throw fault("the listing stops short of its end");
      tokens.add(token);
      next = `&continuation-token=${encode(token)}`;
    }
  }
  return { scan };
}
