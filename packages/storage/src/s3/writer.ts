/** Writes objects, whole or in parts. */
import { type FileWriter, InputError, type StoredFile, type Upload } from "@inputformat/core";
import { TransientError, withRetries } from "../http/retry.ts";
import { type Answer, bodyOf, type S3Client, type S3Request } from "./client.ts";
import { type Location, locationOf } from "./location.ts";
import type { S3Options } from "./options.ts";
import { NoSuchThing } from "./refusal.ts";
import { type Document, parseDocument } from "./xml.ts";

type Reply = Pick<Answer["response"], "headers"> & { body: Buffer };

export class S3Writer implements FileWriter {
  readonly #client: S3Client;
  readonly #options: S3Options;

  constructor(client: S3Client, options: S3Options) {
    this.#client = client;
    this.#options = options;
  }

  get(path: string): Promise<StoredFile | undefined> {
    return this.#send(path, {}, ({ headers, body }) => ({
      bytes: body,
      tag: tagOf({ headers }),
      ageMs: Date.parse(headers.date ?? "") - Date.parse(headers["last-modified"] ?? ""),
    })).catch(unlessMissing);
  }

  put(path: string, body: Uint8Array, ifTag?: string | null): Promise<string | undefined> {
    const headers = ifTag === null ? { "if-none-match": "*" } : undefined;
    return this.#send(path, { method: "PUT", body, headers, tag: ifTag ?? undefined }, tagOf).catch(
      (error) =>
        error.code === "FILE_CHANGED" ? undefined : ifTag ? unlessMissing(error) : Promise.reject(error),
    );
  }

  async remove(path: string): Promise<void> {
    await this.#send(path, { method: "DELETE" }, () => {}).catch(unlessMissing);
  }

  async startUpload(path: string): Promise<Upload> {
    const request: Partial<S3Request> = { method: "POST", query: { uploads: "" }, body: Buffer.alloc(0) };
    const { top } = await this.#send(path, request, documentOf("InitiateMultipartUploadResult"));
    return { path, id: top.UploadId ?? "" };
  }

  uploadPart({ path, id }: Upload, number: number, body: Uint8Array, signal?: AbortSignal): Promise<string> {
    const query = { partNumber: String(number), uploadId: id };
    return this.#send(path, { method: "PUT", query, body }, tagOf, signal);
  }

  async completeUpload({ path, id }: Upload, tags: readonly string[]): Promise<boolean> {
    const parts = tags.map(
      (tag, at) => `<Part><PartNumber>${at + 1}</PartNumber><ETag>"${tag}"</ETag></Part>`,
    );
    const body = Buffer.from(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`);
    const request: Partial<S3Request> = { method: "POST", query: { uploadId: id }, body };
    try {
      return Boolean(
        await this.#send(path, request, documentOf("CompleteMultipartUploadResult")).catch(unlessMissing),
      );
    } catch (error) {
      // For an upload that has been aborted, Ceph answers with status 500.
      const open = await this.listUploads(path).catch(() => Promise.reject(error));
      if (open.some((upload) => upload.id === id)) throw error;
      return false;
    }
  }

  async abortUpload({ path, id }: Upload): Promise<void> {
    await this.#send(path, { method: "DELETE", query: { uploadId: id } }, () => {}).catch(unlessMissing);
  }

  async listUploads(prefix: string): Promise<Upload[]> {
    const { root, key } = locate(prefix);
    const uploads: Upload[] = [];
    for (let markers = {}; ; ) {
      const request = { key: "", query: { uploads: "", prefix: key, ...markers } };
      const { top, lists } = await this.#send(
        prefix,
        request,
        documentOf("ListMultipartUploadsResult", ["Upload"]),
      );
      for (const { Key, UploadId = "" } of lists.Upload) uploads.push({ path: root + Key, id: UploadId });
      if (top.IsTruncated !== "true" || lists.Upload.length === 0) return uploads;
      markers = { "key-marker": top.NextKeyMarker ?? "", "upload-id-marker": top.NextUploadIdMarker ?? "" };
    }
  }

  /** Every request here may be repeated. */
  async #send<T>(
    path: string,
    request: Partial<S3Request>,
    read: (reply: Reply) => T | Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const remote = { path, options: this.#options, signal };
    return withRetries(remote, async () => {
      const answer = await this.#client.send(remote, { ...locate(path), ...request });
      return read({ headers: answer.response.headers, body: await bodyOf(answer.request, Infinity) });
    });
  }
}

function locate(path: string): Location {
  const location = locationOf(path);
  if (location) return location;
  throw new InputError("NOT_FOUND", "This names no bucket. Write s3://bucket/key.", { path });
}

/** Ceph compares the ETag of a conditional PUT with its quotes, if it has any. */
function tagOf({ headers }: Pick<Reply, "headers">): string {
  return (headers.etag ?? "").replaceAll('"', "");
}

/** S3 may answer with status 200 and then an error, which asks for another try. */
function documentOf(root: string, repeated?: string[]): (reply: Reply) => Promise<Document> {
  return async ({ body }) =>
    (await parseDocument(body, root, repeated)) ??
    Promise.reject(new TransientError(`the answer is no ${root}`));
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof NoSuchThing)) throw error;
}
