/** Words what an S3 server has refused. Only the code of its answer is shown, since the rest may echo the request's secrets. */
import type { IncomingMessage } from "node:http";
import { InputError } from "@inputformat/core";
import { TransientError, transientErrorOf } from "../http/retry.ts";
import { isRegion } from "./settings.ts";

interface Refusal {
  status: number;
  /** Such as `NoSuchKey`, or "" if the answer has none. */
  code: string;
  /** The bucket's region, if the answer names it. */
  region: string | undefined;
  response: IncomingMessage;
}

/** S3 takes a while to scale up, so throttling is waited out for about a minute. */
const THROTTLED_RETRIES = 8;
const EXPIRED =
  "The AWS credentials have expired, or their token is not valid. Renew them, or use a profile or a role, which renew themselves";
const REASONS = new Map([
  [
    "InvalidAccessKeyId",
    "The server does not know this access key. Check AWS_ACCESS_KEY_ID or the profile, and the endpoint",
  ],
  [
    "SignatureDoesNotMatch",
    "The secret key is wrong for this access key. Check AWS_SECRET_ACCESS_KEY or the profile",
  ],
  ["ExpiredToken", EXPIRED],
  ["InvalidToken", EXPIRED],
  ["TokenRefreshRequired", EXPIRED],
  ["RequestTimeTooSkewed", "This machine's clock is too far from the server's. Set it right"],
  ["QuotaExceeded", "The bucket is full. Make room, or raise its quota"],
  ["InvalidObjectState", "The object is archived. Restore it first"],
]);

/** The keys are right, and do not allow this request. */
export class AccessDenied extends InputError {}

/** The bucket exists, and the object or the upload does not. */
export class NoSuchThing extends InputError {}

export function refusalOf(response: IncomingMessage, body: string): Refusal {
  const region = String(response.headers["x-amz-bucket-region"] ?? /<Region>(.*?)</.exec(body)?.[1] ?? "");
  const code = /<Code>([A-Za-z.]{1,64})</.exec(body)?.[1] ?? "";
  return { status: response.statusCode ?? 0, code, region: isRegion(region) ? region : undefined, response };
}

export function isWrongRegion({ status, code, region }: Refusal, asked: string): boolean {
  return (
    status === 301 || /Redirect|IllegalLocation/.test(code) || (status === 400 && (region ?? asked) !== asked)
  );
}

export function errorOf(
  refusal: Refusal,
  path: string,
  asked: { bucket: string; region: string; isSigned: boolean; isWriting: boolean },
): Error {
  const { status, code, region, response } = refusal;
  const answer = code ? `${status} ${code}` : `status ${status}`;
  const transient = transientErrorOf(response);
  if (code === "SlowDown" || status === 429)
    return new TransientError(answer, transient?.retryAfterMs, THROTTLED_RETRIES);
  if (transient || /^(RequestTimeout|ConditionalRequestConflict|XAmzContentSHA256Mismatch)$/.test(code))
    return transient ?? new TransientError(answer);
  if (status === 412)
    return new InputError(
      "FILE_CHANGED",
      "The object has been replaced since it was planned or opened. Run again.",
      { path },
    );
  if (code === "NoSuchBucket")
    return new InputError(
      "NOT_FOUND",
      `There is no bucket named ${asked.bucket}. Check its name, and the endpoint.`,
      { path },
    );
  if (code === "NoSuchKey")
    return new NoSuchThing("NOT_FOUND", "The object has been deleted, or never existed. Run again.", {
      path,
    });
  if (code === "NoSuchUpload")
    return new NoSuchThing("NOT_FOUND", "The upload has been aborted. Run again.", { path });
  let reason = REASONS.get(code);
  if (isWrongRegion(refusal, asked.region) && region !== asked.region)
    reason = `The bucket is in ${region ? `the region ${region}` : "another region"}, and not in ${asked.region}. Set AWS_REGION or \`region\` to ${region ?? "that"}`;
  else if (status === 403 && asked.isSigned)
    reason ??= asked.isWriting
      ? "Access is denied. To write, the keys also need s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload and s3:ListBucketMultipartUploads"
      : "Access is denied. The keys need s3:GetObject on the objects, and s3:ListBucket for a folder or a glob";
  else if (status === 403)
    reason ??= "Access is denied to requests that are not signed. Leave out --no-sign-request or `anonymous`";
  return new (code === "AccessDenied" ? AccessDenied : InputError)(
    "HTTP",
    `${reason ?? "The server refused. Check that the endpoint is that of an S3 server"} (${answer}).`,
    { path },
  );
}
