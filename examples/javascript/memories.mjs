// A store that forgets, filters, pages and lets records expire:
//   memconform check --exec "node examples/javascript/memories.mjs"
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { Refusal, serve } from "./protocol.mjs";

const keyOf = (scope, id) => JSON.stringify([scope, id]);
const startsWith = (scope, start) => keyOf(scope.slice(0, start.length)) === keyOf(start);

// JavaScript would call "7" greater than 3, so only numbers are compared.
const numeric = (compare) => (held, value) =>
  typeof held === "number" && typeof value === "number" && compare(held, value);

const TESTS = {
  eq: (held, value) => held === value,
  ne: (held, value) => held !== value,
  in: (held, values) => values.includes(held),
  not_in: (held, values) => !values.includes(held),
  gt: numeric((held, value) => held > value),
  gte: numeric((held, value) => held >= value),
  lt: numeric((held, value) => held < value),
  lte: numeric((held, value) => held <= value),
  contains: (held, value) => Array.isArray(held) && held.includes(value),
};

// A condition as a function of a record's metadata.
function testFor({ op, key, value, of }) {
  if (op === "and" || op === "or") {
    const tests = of.map(testFor);
    return (metadata) => tests[op === "and" ? "every" : "some"]((test) => test(metadata));
  }
  if (!Object.hasOwn(TESTS, op)) throw new Refusal("unknown_operator", `there is no operator ${op}`);
  return (metadata) => TESTS[op](metadata[key], value);
}

class Memories {
  traits = {
    without: ["flush", "admission", "bridge", "audit", "capability"],
    metadata: true,
    forgets: "erased",
    filters: [...Object.keys(TESTS), "and", "or"],
    pages: true,
    expires: "seconds",
  };

  constructor(workdir) {
    this.file = `${workdir}/rows.json`;
    this.rows = new Map(existsSync(this.file) ? JSON.parse(readFileSync(this.file, "utf8")) : []);
  }

  // The file is written anew, so it keeps no text of a record that is gone.
  close() {
    writeFileSync(`${this.file}.draft`, JSON.stringify([...this.rows]));
    renameSync(`${this.file}.draft`, this.file);
  }

  write(records) {
    for (const { ttl, ...record } of records) {
      const expiresAt = ttl === null ? null : Date.now() + 1000 * ttl;
      this.rows.set(keyOf(record.scope, record.record_id), { record, expiresAt });
    }
  }

  delete(scope, ids) {
    for (const id of ids) this.rows.delete(keyOf(scope, id));
  }

  forget(scope) {
    for (const [key, { record }] of this.rows) if (startsWith(record.scope, scope)) this.rows.delete(key);
  }

  live(keep) {
    const isLive = ({ expiresAt }) => expiresAt === null || expiresAt > Date.now();
    return [...this.rows.values()].filter(isLive).map(({ record }) => record).filter(keep);
  }

  records(scope) {
    return this.live((record) => startsWith(scope, record.scope));
  }

  // A real store would search by meaning. This one finds equal texts.
  matches(scope, cue) {
    return this.live((record) => record.text === cue && startsWith(scope, record.scope));
  }

  recall(scope, cue, limit) {
    return this.matches(scope, cue).slice(0, limit);
  }

  recall_where(scope, cue, limit, where) {
    const test = testFor(where);
    return this.matches(scope, cue).filter((record) => test(record.metadata)).slice(0, limit);
  }

  recall_page(scope, cue, size, cursor) {
    const matches = this.matches(scope, cue);
    const end = (cursor ?? 0) + size;
    return { records: matches.slice(cursor ?? 0, end), next: end < matches.length ? end : null };
  }
}

await serve((workdir) => new Memories(workdir));
