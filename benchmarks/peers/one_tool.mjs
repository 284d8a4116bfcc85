// The TypeScript SDK's best case: one tool that returns a fixed reading. Usage: one_tool.mjs READING.json [PORT]
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [file, port] = process.argv.slice(2);
const text = readFileSync(file, "utf8");
const result = { content: [{ type: "text", text }], structuredContent: JSON.parse(text) };
const inputSchema = z.object({ service: z.string(), runbook: z.string().optional() });

function build() {
  const server = new McpServer({ name: "peer", version: "1" });
  server.registerTool("read_runbook", { inputSchema }, async () => result);
  return server;
}

if (port) createServer(toNodeHandler(createMcpHandler(build))).listen(Number(port), "127.0.0.1");
else serveStdio(build);
