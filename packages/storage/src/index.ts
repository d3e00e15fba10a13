export { HttpFileSystem } from "./http/file-system.ts";
export type { HttpOptions } from "./http/request.ts";
export { exportSecrets, importSecrets, setCommandHeaders } from "./http/secrets.ts";
