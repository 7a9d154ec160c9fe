// A store in one JSON file, with several requests in flight:
//   memconform check --exec "node examples/javascript/store.mjs"
import { readFile, rename, writeFile } from "node:fs/promises";
import { serve } from "./protocol.mjs";

const keyOf = (scope, id) => JSON.stringify([scope, id]);

class Store {
  traits = { visibility: "exact", without: ["flush"], threads: true, crashes: true };
  queue = Promise.resolve();

  constructor(workdir) {
    this.file = `${workdir}/rows.json`;
  }

  async load() {
    try {
      return new Map(JSON.parse(await readFile(this.file, "utf8")));
    } catch (error) {
      if (error.code === "ENOENT") return new Map();
      throw error;
    }
  }

  // Without the queue, overlapping changes undo each other. Without the rename, a kill tears the file.
  change(edit) {
    const done = this.queue.then(async () => {
      const rows = await this.load();
      edit(rows);
      await writeFile(`${this.file}.draft`, JSON.stringify([...rows]));
      await rename(`${this.file}.draft`, this.file);
    });
    this.queue = done.catch(() => {});
    return done;
  }

  write(records) {
    return this.change((rows) => records.forEach((row) => rows.set(keyOf(row.scope, row.record_id), row)));
  }

  delete(scope, ids) {
    return this.change((rows) => ids.forEach((id) => rows.delete(keyOf(scope, id))));
  }

  async recall(scope, cue, limit) {
    const rows = [...(await this.load()).values()];
    return rows.filter((row) => row.text === cue && keyOf(row.scope) === keyOf(scope)).slice(0, limit);
  }
}

await serve((workdir) => new Store(workdir));
