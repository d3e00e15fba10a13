/** What `describe` makes of XML that is not well-formed. */
import { expect, test } from "vitest";
import { cli } from "./support/cli.ts";
import { file } from "./support/files.ts";

test("a < before a no-break space is reported as one before any other space is", async () => {
  const { stdout, stderr } = await cli([
    "describe",
    file("<r><a>1</a><a>2 <\u00a03</a><a>4</a></r>", "a.xml"),
  ]);
  expect(stdout + stderr).toContain("must be written as &lt;");
  expect(stderr).not.toContain("TypeError");
});
