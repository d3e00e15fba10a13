// A Redis server on loopback, with two single-thread workers for one job.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";

export const redisWorkers = (bin, job) => async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");

  const server = spawn("redis-server", ["--port", port, "--bind", "127.0.0.1", "--save", ""]);
  try {
    await once(server, "spawn");
  } catch {
    return console.error("Skipping the Redis case, since redis-server is not installed.");
  }
  const children = [server];
  const stop = () => children.splice(0).map((child) => child.kill());
  process.on("exit", stop);
  await once(server.stdout, "data");
  const url = `redis://127.0.0.1:${port}`;
  while (children.length < 3) {
    children.push(spawn(process.execPath, [bin, "worker", job, "--redis", url, "--workers", "1"]));
    await once(children.at(-1).stderr, "data");
  }
  return { url, stop };
};
