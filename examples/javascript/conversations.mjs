// A conversation store with one JSON file for each conversation:
//   memconform check --exec "node examples/javascript/conversations.mjs"
import { createHash } from "node:crypto";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { serve } from "./protocol.mjs";

// No method waits, so two calls never overlap inside one.
class Conversations {
  traits = { threads: true, crashes: true };

  constructor(workdir) {
    this.workdir = workdir;
  }

  // An id may hold any character, so the file is named by a hash.
  fileOf(scope) {
    return `${this.workdir}/${createHash("sha256").update(JSON.stringify(scope)).digest("hex")}.json`;
  }

  load(scope) {
    try {
      return JSON.parse(readFileSync(this.fileOf(scope), "utf8"));
    } catch (error) {
      if (error.code === "ENOENT") return [];
      throw error;
    }
  }

  // Without the rename, a kill tears the file.
  save(scope, messages) {
    writeFileSync(`${this.workdir}/draft`, JSON.stringify(messages));
    renameSync(`${this.workdir}/draft`, this.fileOf(scope));
  }

  append_messages(scope, messages) {
    this.save(scope, this.load(scope).concat(messages));
  }

  read_messages(scope, limit) {
    const messages = this.load(scope);
    // Not `slice(-limit)`, which gives everything for a limit of 0.
    return limit === null ? messages : messages.slice(Math.max(messages.length - limit, 0));
  }

  pop_message(scope) {
    const messages = this.load(scope);
    const last = messages.pop();
    this.save(scope, messages);
    return last;
  }

  clear_messages(scope) {
    rmSync(this.fileOf(scope), { force: true });
  }
}

await serve((workdir) => new Conversations(workdir));
