// Drives the server with an official MCP client, and prints what the client saw as JSON.
// usage: node official_client.mjs sdk|legacy|auto|modern PROGRAM ARGUMENTS ENDLESS_ARGUMENTS
const [kind, command, sound, endless] = process.argv.slice(2);

const isSdk = kind === "sdk";
const { Client } = await import(isSdk ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = await import(
  isSdk ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio"
);
const mode = { auto: "auto", modern: { pin: "2026-07-28" } }[kind];
const client = new Client({ name: "test", version: "1" }, mode && { versionNegotiation: { mode } });

const seen = { errors: [], progress: [] };
client.onerror = (error) => seen.errors.push(error.message);
const transport = new StdioClientTransport({ command, env: { XDG_CACHE_HOME: process.env.XDG_CACHE_HOME } });
await client.connect(transport);

const call = (name, args, options) =>
  client.callTool({ name, arguments: args }, ...(isSdk ? [undefined, options] : [options]));

seen.server = client.getServerVersion();
seen.version = client.getNegotiatedProtocolVersion?.();
seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
const { resources } = await client.listResources();
seen.note = await client.readResource({ uri: resources[0].uri });
seen.templates = (await client.listResourceTemplates()).resourceTemplates;
seen.text = await call("cuda_compile", JSON.parse(sound));
seen.json = await call("cuda_compile", { ...JSON.parse(sound), format: "json" });
seen.refused = await call("cuda_compile", {});
seen.unknown = await call("nope", {}).catch((error) => error.code);

const abort = new AbortController();
const onprogress = ({ message }) => {
  seen.progress.push(message);
  if (message.startsWith("compiling")) abort.abort();
};
seen.cancelled = await call("cuda_compile", JSON.parse(endless), { signal: abort.signal, onprogress }).then(
  () => false,
  () => abort.signal.aborted,
);
seen.afterwards = await call("cuda_gpu_list", { format: "json" });

await client.close();
console.log(JSON.stringify(seen));
