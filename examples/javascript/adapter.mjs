// The admission and bridge families in JavaScript:
//   memconform check --exec "node examples/javascript/adapter.mjs"
import { serve } from "./protocol.mjs";

const SEPARATOR = "\x1f";
const LAYERS = ["semantic", "episodic", "procedural", "prospective", "working"];

class Excluded extends Error {}

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
// Blank as the legacy store saw it, which is not quite what String.prototype.trim removes.
const isBlank = (text) => /^[\p{White_Space}\x1c-\x1f]*$/u.test(text);

function scopeOf(path, tenant) {
  const hasTenant = typeof tenant === "string" && !isBlank(tenant);
  if (typeof path !== "string" || path === "") {
    if (!hasTenant || tenant.includes(SEPARATOR)) throw new Excluded("no scope path and no valid tenant");
    return [["tenant", tenant]];
  }
  const parts = path.split(SEPARATOR);
  if (parts.length % 2 || parts.some(isBlank)) throw new Excluded("the scope path does not parse");
  if (hasTenant && tenant !== parts[1]) throw new Excluded("the scope path belongs to another tenant");
  return Array.from({ length: parts.length / 2 }, (_, level) => parts.slice(2 * level, 2 * level + 2));
}

function recordOf(entry) {
  if (!isObject(entry)) throw new Excluded("the row is not an object");
  const metadata = entry.metadata ?? {};
  if (!isObject(metadata)) throw new Excluded("the metadata is not an object");
  const layer = entry.layer ?? "semantic";
  if (!LAYERS.includes(layer)) throw new Excluded("the layer is unknown");
  const importance = entry.importance ?? 5;
  if (typeof importance !== "number") throw new Excluded("the importance is not a number");
  const id = metadata.record_id || entry.id;
  if (typeof id !== "string" || typeof entry.content !== "string") throw new Excluded("no id or no text");
  return {
    record_id: id,
    layer,
    text: entry.content,
    scope: scopeOf(metadata.scope_path, entry.tenant_id),
    salience: (Math.min(Math.max(importance, 1), 10) - 1) / 9,
    origin: metadata.origin || "",
  };
}

const sees = (query, stored) =>
  stored.every(([kind, id], level) => query[level]?.[0] === kind && query[level][1] === id);

class Adapter {
  admit(entries) {
    const answer = { admitted: [], excluded: [] };
    for (const entry of entries) {
      try {
        answer.admitted.push(recordOf(entry));
      } catch (error) {
        if (!(error instanceof Excluded)) throw error;
        answer.excluded.push({ id: entry?.id || "<unidentified>", reason: error.message });
      }
    }
    return answer;
  }

  to_legacy({ record_id, layer, text, scope, salience, origin }) {
    return {
      id: record_id,
      layer,
      tenant_id: scope[0][1],
      content: text,
      importance: 1 + 9 * salience,
      metadata: { scope_path: scope.flat().join(SEPARATOR), record_id, origin },
    };
  }

  recall_legacy(scope, entries, limit) {
    return entries
      .flatMap((entry) => this.admit([entry]).admitted.map((record) => ({ record, score: entry.score ?? 0 })))
      .filter(({ record }) => sees(scope, record.scope))
      .sort((one, other) => other.score - one.score)
      .slice(0, limit)
      .map(({ record }) => record);
  }
}

await serve(() => new Adapter());
