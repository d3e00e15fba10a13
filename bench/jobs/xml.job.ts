import { defineJob, type XmlElement, XmlInputFormat } from "inputformat";

/** A field of an order, whether it is an attribute or a child. */
const field = (order: XmlElement, name: string): string =>
  order.attributes[name] ??
  (order.children as XmlElement[]).find((child) => child.name === name)?.children[0];

export default defineJob({
  format: new XmlInputFormat({ tag: "order" }),
  map({ value }, emit) {
    emit(field(value, "city"), Number(field(value, "cents")));
  },
  reduce: (a, b) => a + b,
});
