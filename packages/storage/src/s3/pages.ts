/** Lists the keys under a prefix, page by page. */
import { InputError } from "@inputformat/core";
import type { Remote } from "../http/remote.ts";
import { withRetries } from "../http/retry.ts";
import { bodyOf, type S3Client } from "./client.ts";
import { parseDocument } from "./xml.ts";

interface ListedObject {
  key: string;
  size: number;
  tag: string;
}

export interface Page {
  objects: ListedObject[];
  /** With a delimiter, the prefixes that stand for the keys below them. */
  prefixes: string[];
  /** Asks for the next page, if there is one. */
  token: string | undefined;
}

/** A page of 1,000 keys of the greatest length, all escaped, is well under this. */
const MAX_PAGE_BYTES = 2 ** 24;

export async function* pagesOf(
  client: S3Client,
  remote: Remote,
  bucket: string,
  filter: Record<string, string>,
): AsyncGenerator<Page> {
  for (let token: string | undefined; ; ) {
    // XML cannot hold every character that a key can, so keys are asked for escaped.
    const query = {
      "list-type": "2",
      "encoding-type": "url",
      ...filter,
      ...(token && { "continuation-token": token }),
    };
    const page = await parsePage(
      await withRetries(remote, async () =>
        bodyOf((await client.send(remote, { bucket, key: "", query })).request, MAX_PAGE_BYTES),
      ),
    );
    if (!page || (token && page.token === token)) {
      const reason =
        "The server's answer is not a whole listing. Check that the endpoint is that of an S3 server.";
      throw new InputError("HTTP", reason, { path: remote.path });
    }
    yield page;
    token = page.token;
    if (!token) return;
  }
}

/** Gives `undefined` for anything but a valid page. */
async function parsePage(xml: Buffer): Promise<Page | undefined> {
  const found = await parseDocument(xml, "ListBucketResult", ["Contents", "CommonPrefixes"]);
  if (!found) return undefined;
  const { top, lists } = found;
  const { EncodingType, IsTruncated, NextContinuationToken } = top;
  try {
    // Amazon writes a space as a plus.
    const decode = (key: string): string =>
      EncodingType === "url" ? decodeURIComponent(key.replaceAll("+", " ")) : key;
    const objects = lists.Contents.map(({ Key = "", Size, ETag = "" }) => ({
      key: decode(Key),
      size: Number(Size),
      tag: ETag,
    }));
    const token = IsTruncated === "true" ? NextContinuationToken : undefined;
    if (
      (IsTruncated === "true" && !token) ||
      !objects.every(({ key, size }) => key && Number.isSafeInteger(size))
    )
      return undefined;
    return { objects, prefixes: lists.CommonPrefixes.map(({ Prefix = "" }) => decode(Prefix)), token };
  } catch {
    return undefined;
  }
}
