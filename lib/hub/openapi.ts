import { EXIT_CODES } from "../base/errors.ts";
import { SESSION_HEADER } from "../operation/hub/address.ts";
import { requestJsonSchema } from "../operation/json-schema.ts";
import { REPOSITORY, type Route, servedFields } from "./route.ts";

const JSON_TYPE = "application/json";
const TEXT = { type: "string" };

const COMPONENTS = {
  securitySchemes: { token: { type: "http", scheme: "bearer" } },
  parameters: {
    repository: { name: "repository", in: "path", required: true, schema: TEXT },
    session: { name: SESSION_HEADER, in: "header", description: "Act as this agent session.", schema: TEXT },
  },
  schemas: {
    Error: {
      type: "object",
      required: ["ok", "error", "error_kind"],
      properties: {
        ok: { const: false },
        error: TEXT,
        error_kind: { enum: Object.keys(EXIT_CODES) },
        hint: TEXT,
      },
    },
  },
};

export function openApiDocument(routes: readonly Route[], version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: describe(route) };
  const info = { title: "Skein hub", version };
  return { openapi: "3.1.0", info, security: [{ token: [] }], paths, components: COMPONENTS };
}

function describe({ method, path, summary, isPublic, role, input, takes, gives }: Route): object {
  const parameters = path.includes(REPOSITORY) ? Object.keys(COMPONENTS.parameters) : [];
  const body = input
    ? { [JSON_TYPE]: { schema: requestJsonSchema(servedFields(input)) } }
    : takes && { [takes]: {} };
  return {
    operationId: `${method.toLowerCase()}${path.replace(/^\/v1(\/repos\/[^/]+)?/, "").replace(/\W+/g, "_")}`,
    summary,
    "x-role": role,
    security: isPublic ? [] : undefined,
    parameters: parameters.map((name) => ({ $ref: `#/components/parameters/${name}` })),
    requestBody: body && { content: body },
    responses: {
      200: { description: "The result.", content: { [gives ?? JSON_TYPE]: {} } },
      default: {
        description: "An error.",
        content: { [JSON_TYPE]: { schema: { $ref: "#/components/schemas/Error" } } },
      },
    },
  };
}
