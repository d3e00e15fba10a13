/** Sends requests through the proxy that `http_proxy`, `https_proxy` and `no_proxy` name. */
import type { Agent } from "node:http";
import { OptionError } from "@inputformat/core";

const agents = new Map<string, Agent>();

/** The agent for a URL, or `undefined` for a direct connection. */
export async function proxyAgentFor(url: URL): Promise<Agent | undefined> {
  const proxy = (await import("proxy-from-env")).getProxyForUrl(url.href);
  if (!proxy) return undefined;
  if (!URL.canParse(proxy) || !/^https?:/i.test(proxy))
    throw new OptionError("A proxy variable, such as https_proxy, must hold an http: or https: URL.");
  const ProxyAgent =
    url.protocol === "https:"
      ? (await import("https-proxy-agent")).HttpsProxyAgent
      : (await import("http-proxy-agent")).HttpProxyAgent;
  const name = `${url.protocol} ${proxy}`;
  if (!agents.has(name)) agents.set(name, new ProxyAgent(proxy, { keepAlive: true }));
  return agents.get(name);
}
