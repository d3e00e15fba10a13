export * from "@inputformat/testkit";
