// Checks each item of a JSON array against a JSON Schema with Ajv. Prints what is wrong, and then exits with 1.
// usage: node validate.mjs SCHEMA_FILE ARRAY_FILE
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const [schema, instances] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, "utf8")));
const validate = new Ajv({ strict: true, allErrors: true }).compile(schema);
for (const [index, instance] of instances.entries()) {
  if (validate(instance)) continue;
  for (const { instancePath, message, params } of validate.errors)
    console.log(`${index}${instancePath} ${message} ${JSON.stringify(params)}`);
  process.exitCode = 1;
}
