/** Addresses and signs requests to S3. */
import type { IncomingMessage } from "node:http";
import { InputError } from "@inputformat/core";
import { type ByteRange, Exchange } from "../http/exchange.ts";
import type { Remote } from "../http/remote.ts";
import { givenHeaders, isCommandAnonymous } from "../http/secrets.ts";
import { bucketUrl } from "./address.ts";
import { Keys } from "./keys.ts";
import type { Location } from "./location.ts";
import type { S3Options } from "./options.ts";
import { errorOf, isWrongRegion, refusalOf } from "./refusal.ts";
import { type Settings, settingsOf } from "./settings.ts";

export interface S3Request extends Pick<Location, "bucket" | "key"> {
  query?: Record<string, string>;
  range?: ByteRange;
  /** The ETag that the object must have. */
  tag?: string;
  /** Default: GET. */
  method?: "PUT" | "POST" | "DELETE";
  headers?: Record<string, string>;
  body?: Uint8Array;
}

export interface Answer {
  request: Exchange;
  response: IncomingMessage;
}

/** Amazon answers here for a bucket of any region, with the name of the bucket's own. */
const FIRST_REGION = "us-east-1";
/** One refusal may bring the region, and another new keys. */
const MAX_CORRECTIONS = 2;
const MAX_ERROR_BYTES = 2 ** 16;

export class S3Client {
  readonly #options: S3Options;
  readonly #keys: Keys;
  /** A bucket that is not in the region which is set names its own in its first answer. */
  readonly #regions = new Map<string, string>();
  #loading: Promise<[Settings, typeof import("aws4")]> | undefined;

  constructor(options: S3Options) {
    this.#options = options;
    this.#keys = new Keys(options);
  }

  /** Resolves to an answer of status 200, 204, 206 or 416. A failure that may pass is a `TransientError`. */
  async send(remote: Remote, asked: S3Request): Promise<Answer> {
    const { bucket, key, query, range, tag, method = "GET", body } = asked;
    const { path } = remote;
    this.#loading ??= Promise.all([
      settingsOf(this.#options),
      import("aws4").then((module) => module.default),
    ]);
    const [settings, aws4] = await this.#loading;
    const isSigned = !(this.#options.anonymous ?? isCommandAnonymous());
    // Any other header is meant for a web server, and may hold its secret.
    const ownHeaders = Object.entries(givenHeaders()).filter(([name]) => name.startsWith("x-amz-"));
    const withPath = (error: unknown): never => {
      throw error instanceof InputError ? error.at({ path }) : error;
    };
    for (let corrections = 0; ; corrections++) {
      const region = this.#regions.get(bucket) ?? settings.region ?? FIRST_REGION;
      const url = bucketUrl(bucket, region, settings);
      const search = Object.entries(query ?? {}).map((pair) => pair.map(encode).join("="));
      // A URL would resolve the dots in a key, so the path is given apart.
      const target =
        url.pathname + key.split("/").map(encode).join("/") + (query ? `?${search.join("&")}` : "");
      const plain = {
        ...Object.fromEntries(ownHeaders),
        ...this.#options.headers,
        host: url.host,
        ...(tag && { "if-match": tag }),
        ...(body && { "content-length": String(body.length), "content-type": "application/octet-stream" }),
        ...asked.headers,
      };
      const keys = isSigned ? await this.#keys.get().catch(withPath) : undefined;
      const headers = keys
        ? aws4.sign(
            { service: "s3", region, method, path: target, headers: plain, body: body as Buffer },
            keys,
          ).headers
        : plain;
      const request = new Exchange(remote);
      const response = await request.start(
        url,
        range,
        { method, path: target, headers, ca: settings.ca },
        body,
      );
      if ([200, 204, 206, 416].includes(response.statusCode ?? 0)) return { request, response };

      const refusal = refusalOf(response, String(await bodyOf(request, MAX_ERROR_BYTES)));
      const hasMoved =
        refusal.region !== undefined && refusal.region !== region && isWrongRegion(refusal, region);
      if (hasMoved) this.#regions.set(bucket, refusal.region as string);
      // Servers differ in what they answer to keys that have expired.
      const mayHaveExpired =
        keys &&
        (/Token|InvalidAccessKeyId/.test(refusal.code) || (refusal.status === 403 && keys.sessionToken));
      if (
        corrections < MAX_CORRECTIONS &&
        (hasMoved || (mayHaveExpired && (await this.#keys.renew(keys).catch(withPath))))
      )
        continue;
      throw errorOf(refusal, path, {
        bucket,
        region,
        isSigned,
        isWriting: method !== "GET" || query?.uploads !== undefined,
      });
    }
  }
}

/** The body of an answer, as far as the slice that passes `limit` bytes. */
export async function bodyOf(request: Exchange, limit: number): Promise<Buffer> {
  const slices: Buffer[] = [];
  for (let size = 0; size <= limit; ) {
    const slice = await request.read();
    if (!slice) return Buffer.concat(slices);
    size += slice.length;
    slices.push(slice);
  }
  request.cancel();
  return Buffer.concat(slices);
}

/** A signature covers the escapes of RFC 3986, which has five more than JavaScript. */
function encode(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
