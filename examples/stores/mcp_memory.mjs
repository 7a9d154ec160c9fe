// The MCP memory server. A record is an entity with one observation.
//
//   npm install --prefix FOLDER @modelcontextprotocol/server-memory
//   memconform check --exec "node examples/stores/mcp_memory.mjs FOLDER"
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { serve } from "../javascript/protocol.mjs";

const require = createRequire(resolve(process.argv[2], "package.json"));
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

// The server reads its file at each call, so one server does for all cases: a link leads to the case's folder.
const home = mkdtempSync(join(tmpdir(), "memconform-mcp-"));
const link = join(home, "workdir");
const client = new Client({ name: "memconform", version: "1" });
await client.connect(
  new StdioClientTransport({
    command: process.execPath,
    args: [require.resolve("@modelcontextprotocol/server-memory/dist/index.js")],
    env: { MEMORY_FILE_PATH: join(link, "memory.jsonl") },
  }),
);

async function tool(name, args) {
  const answer = await client.callTool({ name, arguments: args });
  if (answer.isError) throw new Error(answer.content[0].text);
  return answer.structuredContent;
}

const asRecords = (graph) =>
  graph.entities.map((entity) => ({ record_id: entity.name, text: entity.observations[0], scope: [] }));

const adapter = {
  traits: {
    ...{ visibility: "exact", kinds: [], fields: [], ranked: false, rewrites: false, without: ["flush"] },
    ...{ threads: true, crashes: true },
  },
  async write(records) {
    const entities = records.map((each) => ({ name: each.record_id, entityType: "", observations: [each.text] }));
    await tool("create_entities", { entities });
  },
  recall: async (scope, query, limit) => asRecords(await tool("search_nodes", { query })).slice(0, limit),
  records: async () => asRecords(await tool("read_graph", {})),
  delete: (scope, entityNames) => tool("delete_entities", { entityNames }),
};

await serve((workdir) => {
  rmSync(link, { force: true });
  symlinkSync(workdir, link);
  return adapter;
});
await client.close();
rmSync(home, { recursive: true });
