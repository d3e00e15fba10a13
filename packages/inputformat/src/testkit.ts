/** The public names of `inputformat/testkit`. */
export * from "@inputformat/testkit";
