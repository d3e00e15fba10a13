/** A real S3 server on loopback: Ceph's gateway, with a monitor and one store in memory. The benchmark uses it too. */
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import aws4 from "aws4";

export const KEYS = { accessKeyId: "dummy", secretAccessKey: "dummysecret" };

/** An environment that knows only this endpoint and the dummy keys, and never asks a metadata address. */
export function s3Environment(endpoint, more = {}) {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^AWS_|_proxy$/i.test(name))),
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_EC2_METADATA_DISABLED: "true",
    ...more,
  };
}

async function listen(handler) {
  const server = createServer(handler).listen({ port: 0, host: "127.0.0.1", backlog: 1024 });
  await once(server, "listening");
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, stop: () => server.close().closeAllConnections() };
}

export async function startCeph() {
  const folder = mkdtempSync(join(tmpdir(), "inputformat-ceph-"));
  const [monitor, gateway] = [await listen(), await listen()];
  for (const { stop } of [monitor, gateway]) stop();
  const [id, store] = [randomUUID(), randomUUID()];
  const settings = {
    fsid: id,
    mon_host: `v2:127.0.0.1:${monitor.port}`,
    public_addr: "127.0.0.1",
    cluster_addr: "127.0.0.1",
    auth_cluster_required: "none",
    auth_service_required: "none",
    auth_client_required: "none",
    ms_mon_client_mode: "crc",
    admin_socket: "",
    log_file: "/dev/null",
    mon_cluster_log_file: "/dev/null",
    run_dir: folder,
    crash_dir: folder,
    rgw_data: folder,
    mon_data: join(folder, "mon"),
    mon_data_avail_crit: 0,
    paxos_propose_interval: 0.02,
    paxos_min_wait: 0.005,
    osd_data: join(folder, "osd"),
    osd_objectstore: "memstore",
    osd_pool_default_size: 1,
    osd_pool_default_pg_num: 1,
    osd_pool_default_pgp_num: 1,
    osd_crush_chooseleaf_type: 0,
    rgw_override_bucket_index_max_shards: 1,
    rgw_frontends: `beast endpoint=127.0.0.1:${gateway.port} tcp_nodelay=1`,
  };
  const env = { ...process.env, CEPH_CONF: join(folder, "ceph.conf") };
  writeFileSync(
    env.CEPH_CONF,
    ["[global]", ...Object.entries(settings).map((pair) => pair.join(" = ")), ""].join("\n"),
  );
  mkdirSync(settings.osd_data);

  const daemons = [];
  const run = (program, ...args) => promisify(execFile)(program, args, { env, timeout: 120_000 });
  const serve = (program, ...args) => daemons.push(spawn(program, ["-f", ...args], { env, stdio: "ignore" }));
  function stop() {
    for (const daemon of daemons) daemon.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  try {
    const map = join(folder, "monmap");
    await run("monmaptool", "--create", "--fsid", id, "--addv", "a", `[${settings.mon_host}]`, map);
    await run("ceph-mon", "-i", "a", "--mkfs", "--monmap", map);
    serve("ceph-mon", "-i", "a");
    await run("ceph", "osd", "new", store);
    await run("ceph-osd", "-i", "0", "--mkfs", "--osd-uuid", store);
    serve("ceph-osd", "-i", "0");
    await run(
      "radosgw-admin",
      "user",
      "create",
      "--uid",
      "test",
      "--display-name",
      "test",
      "--access-key",
      KEYS.accessKeyId,
      "--secret-key",
      KEYS.secretAccessKey,
    );
    serve("radosgw", "-n", "client.rgw");
    for (let tries = 0; !(await fetch(gateway.url).catch(() => false)); tries++) {
      if (tries > 1000) throw new Error("Ceph's gateway did not start.");
      await sleep(100);
    }
  } catch (error) {
    stop();
    throw error;
  }

  /** Sends a signed request for `bucket` or `bucket/key`. */
  async function send(method, name, body = "", headers = {}) {
    const path = `/${name.split("/").map(encodeURIComponent).join("/")}`;
    const options = { host: "127.0.0.1", port: gateway.port, method, path, body, headers, service: "s3" };
    const [response] = await once(request(aws4.sign(options, KEYS)).end(body), "response");
    const answer = await buffer(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${name}: ${answer}`);
    return answer;
  }

  /** Makes a bucket that holds these objects, by their keys. */
  async function bucket(name, objects, headers) {
    await send("PUT", name, "", headers);
    await Readable.from(Object.entries(objects))
      .map(([key, body]) => send("PUT", `${name}/${key}`, body, headers), { concurrency: 16 })
      .toArray();
    return `s3://${name}`;
  }
  return { url: gateway.url, send, bucket, stop };
}

/** A proxy in front of a server. `before` sees each request first, and may wait, or answer it and give `true`. With "lose", the server's answer is lost. */
export function startProxy(target, before) {
  return listen(async (incoming, outgoing) => {
    const verdict = await before(incoming, outgoing);
    if (verdict && verdict !== "lose") return;
    const passed = request(
      target,
      { method: incoming.method, path: incoming.url, headers: incoming.headers },
      (answer) =>
        verdict === "lose"
          ? outgoing.destroy()
          : answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(passed.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => outgoing.writableFinished || passed.destroy());
  });
}
