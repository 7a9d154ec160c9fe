// The memconform protocol, version 1, for any adapter class. It needs only Node 18 or later.
import { createInterface } from "node:readline";

const METHODS = [
  "admit", "to_legacy", "recall_legacy", "audit_source", "run", "certify", "report",
  "write", "recall", "flush", "discard", "delete", "records", "forget", "recall_where", "recall_page", "sweep_expired",
  "append_messages", "read_messages", "pop_message", "clear_messages", "contribute", "run_turn", "parts_called",
];

// Throw one of these where the contract asks for a refusal. Any other error is a crash.
export class Refusal extends Error {
  constructor(errorClass, detail) {
    super(detail);
    this.errorClass = errorClass;
  }
}

// Answers requests until stdin closes. `factory(workdir, options)` makes one adapter.
export async function serve(factory) {
  let adapter;

  async function perform(method, params) {
    switch (method) {
      case "hello":
        return { protocol: "memconform-adapter", version: 1 };
      case "open":
        adapter = undefined;
        adapter = await factory(...params);
        return {
          methods: METHODS.filter((name) => typeof adapter[name] === "function"),
          durable: adapter.durable ?? true,
          traits: adapter.traits,
        };
      case "destroy":
        await adapter?.destroy?.();
      // falls through: a destroyed adapter is closed too
      case "close":
        await adapter?.close?.();
        return null;
      default:
        return adapter[method](...params);
    }
  }

  async function answer(line) {
    const { id, method, params } = JSON.parse(line);
    let reply;
    try {
      reply = { id, result: (await perform(method, params)) ?? null };
    } catch (error) {
      reply =
        error instanceof Refusal
          ? { id, refusal: { error_class: error.errorClass, detail: error.message } }
          : { id, error: { message: String(error), traceback: error?.stack ?? "" } };
    }
    process.stdout.write(JSON.stringify(reply) + "\n");
  }

  // No request waits for another. Several are in flight only if the adapter promises `threads`.
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) answer(line);
}
