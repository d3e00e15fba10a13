/** File systems that are reached over a network. */
export { HttpFileSystem } from "./http/file-system.ts";
export type { HttpOptions } from "./http/remote.ts";
export { exportSecrets, importSecrets, setCommandHeaders } from "./http/secrets.ts";
