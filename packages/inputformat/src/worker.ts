/** The entry of a worker thread. */
import { serveTasks } from "@inputformat/runner";
import { host } from "./host.ts";

serveTasks(host);
