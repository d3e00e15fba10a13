/** The costs that the simulation assumes. */
import { checkInteger, checkNames, checkOption, withoutUndefined } from "@inputformat/core";

/** The parameters of the simulation. Times are in seconds, and rates in bytes a second for one task. */
export interface Model {
  /** Tasks that a node runs at once. */
  slots: number;
  /** A free slot gets its next task only at a multiple of this. */
  heartbeat: number;
  /** Starting a task in a new JVM. */
  startup: number;
  /** Starting a task in a JVM that its slot has kept. */
  reusedStartup: number;
  /** Whether slots keep their JVMs. */
  jvmReuse: boolean;
  /** Opening one file. */
  openCost: number;
  diskRate: number;
  /** Also the rate from storage that has no hosts. */
  rackRate: number;
  offRackRate: number;
  /** The rate at which the job's own code processes bytes. */
  processRate: number;
}

/** Opening an object takes a request or two over HTTP. */
const OBJECT_OPEN_COST = 0.05;

/** `usual` is the engine's own model. */
export function modelOf(usual: Model, isObjectStore: boolean, given: Partial<Model> = {}): Model {
  checkNames(given, Object.keys(usual));
  const model = {
    ...usual,
    ...(isObjectStore && { openCost: OBJECT_OPEN_COST }),
    ...withoutUndefined(given),
  };
  checkInteger("slots", model.slots, 1);
  checkOption("slots", model.slots, model.slots <= 1000, "at most 1000");
  for (const name of ["heartbeat", "startup", "reusedStartup", "openCost"] as const) {
    checkOption(name, model[name], Number.isFinite(model[name]) && model[name] >= 0, "a number of seconds");
  }
  for (const name of ["diskRate", "rackRate", "offRackRate", "processRate"] as const) {
    checkOption(name, model[name], model[name] > 0, "above 0 bytes a second");
  }
  return model;
}
