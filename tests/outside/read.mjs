// Read through a TypeScript SDK client, and print what it saw. Usage: read.mjs 1|2 URL, or 1|2 COMMAND ARGS...
const [major, target, ...args] = process.argv.slice(2);
const modules =
  major === "1"
    ? ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"]
    : ["client", "client/stdio"];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));

const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
await client.connect(
  target.startsWith("http")
    ? new sdk.StreamableHTTPClientTransport(new URL(target))
    : new sdk.StdioClientTransport({ command: target, args }),
);

async function call(name, given) {
  const result = await client.callTool({ name, arguments: given });
  return JSON.parse(result.content[0].text);
}

// Listing first makes the client check each result against its tool's output schema.
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const reading = await call("read_runbook", { service: "checkout" });
const others = [
  await call("search_runbooks", { query: "disk" }),
  await call("find_runbook_for_alert", { alert: "CheckoutErrorRateHigh" }),
  await call("list_runbooks", {}),
  await call("runbook_history", { service: "checkout" }),
  await call("diff_runbook", { service: "checkout", from_revision: "demo-1" }),
  await call("verify_citation", { citation: reading.citation }),
];
const seen = {
  version: client.getNegotiatedProtocolVersion?.() ?? null,
  first: tools[0],
  revision: reading.revision,
  errors: others.filter((answer) => answer.error),
  refusal: (await call("read_runbook", { service: "../../secret" })).error,
  resource: (await client.readResource({ uri: "runbook://checkout" })).contents[0].text.includes(reading.citation),
};
console.log(JSON.stringify(seen));
await client.close();
