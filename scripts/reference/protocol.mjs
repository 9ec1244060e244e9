// Describes the services, messages and enums in buf's descriptor of proto/.
import { join } from "node:path";
import { ROOT } from "../checkout.mjs";
import { anchorOf, plain, table } from "./markdown.mjs";
import { outputOf } from "./output.mjs";

/** A comment is found by its path, which is made of these field numbers of descriptor.proto, each with an index. */
const FILE = { service: 6, messageType: 4, enumType: 5 };
const MESSAGE = { field: 2, nestedType: 3, enumType: 4 };
const SERVICE = { method: 2 };
const ENUM = { value: 2 };

const isMapEntry = (message) => message.options?.mapEntry;

export function protocolReference() {
  const image = outputOf(join(ROOT, "node_modules/.bin/buf"), ["build", "--exclude-imports", "-o", "-#format=json"]);
  const files = JSON.parse(image).file.sort((a, b) => (a.name < b.name ? -1 : 1));
  return files.flatMap(describeFile).filter(Boolean).join("\n\n");
}

function describeFile(file) {
  const locations = new Map(file.sourceCodeInfo.location.map((location) => [`${location.path}`, location]));

  const childrenOf = (parent, numbers, kind) =>
    (parent[kind] ?? []).map((child, index) => {
      const path = [...(parent.path ?? []), numbers[kind], index];
      const { leadingComments = "", trailingComments = "" } = locations.get(`${path}`) ?? {};
      const comment = plain(`${leadingComments}${trailingComments}`.replace(/^ /gm, "").trim());
      return { ...child, path, comment, title: parent.title ? `${parent.title}.${child.name}` : child.name };
    });

  function link(typeName) {
    const name = typeName.replace(`.${file.package}.`, "");
    return name === typeName ? `\`${name.slice(1)}\`` : `[${name}](#${anchorOf(name)})`;
  }

  function describeService(service) {
    const side = (streams, type) => `${streams ? "stream " : ""}${link(type)}`;
    const methods = childrenOf(service, SERVICE, "method").flatMap((method) => [
      `#### ${method.title}`,
      `${side(method.clientStreaming, method.inputType)} → ${side(method.serverStreaming, method.outputType)}`,
      method.comment,
    ]);
    return [`### ${service.title}`, service.comment, ...methods];
  }

  function typeOf({ type, typeName, label, proto3Optional, oneofIndex }, message) {
    // A map is described as a list of a nested message that the source does not have.
    const entry = message.nestedType?.find((each) => isMapEntry(each) && typeName?.endsWith(`.${each.name}`));
    if (entry) return `map of ${entry.field.map((field) => typeOf(field, entry)).join(" to ")}`;
    const shown = typeName ? link(typeName) : `\`${type.replace("TYPE_", "").toLowerCase()}\``;
    if (label === "LABEL_REPEATED") return `repeated ${shown}`;
    if (proto3Optional) return `optional ${shown}`;
    return oneofIndex === undefined ? shown : `${shown}, in oneof \`${message.oneofDecl[oneofIndex].name}\``;
  }

  function describeMessage(message) {
    if (isMapEntry(message)) return [];
    const rows = childrenOf(message, MESSAGE, "field").map((field) => [
      `\`${field.name}\``,
      `${field.number}`,
      typeOf(field, message),
      field.comment,
    ]);
    return [
      `### ${message.title}`,
      message.comment,
      rows.length > 0 ? table(["Field", "Number", "Type", "Meaning"], rows) : "No fields.",
      ...childrenOf(message, MESSAGE, "nestedType").flatMap(describeMessage),
      ...childrenOf(message, MESSAGE, "enumType").flatMap(describeEnum),
    ];
  }

  function describeEnum(type) {
    const rows = childrenOf(type, ENUM, "value").map((each) => [`\`${each.name}\``, `${each.number}`, each.comment]);
    return [`### ${type.title}`, type.comment, table(["Value", "Number", "Meaning"], rows)];
  }

  return [
    `## ${file.name}`,
    ...childrenOf(file, FILE, "service").flatMap(describeService),
    ...childrenOf(file, FILE, "messageType").flatMap(describeMessage),
    ...childrenOf(file, FILE, "enumType").flatMap(describeEnum),
  ];
}
