"""Ann's second turn recalls what her first one wrote. Bob, a user of the same tenant, gets none of it.

python examples/two_turns.py
"""

import tempfile
import uuid
from pathlib import Path

from memconform.capability import (
    Agent,
    GrantEffects,
    MemoryCapability,
    MemoryLayer,
    MemoryRecord,
    MemoryScope,
    PromptingCapability,
    SqliteStore,
)


def provider(prompt):
    """Stands in for a model: it answers with whatever memory its prompt holds."""
    recalled = [line.removeprefix("- ") for line in prompt.splitlines() if line.startswith("- ")]
    return f"You told me: {recalled[0]}" if recalled else "I have nothing on that yet."


def agent_for(user, store):
    scope = MemoryScope(tenant="acme", user=user)

    def what_was_said(turn):
        return [MemoryRecord(uuid.uuid4().hex, MemoryLayer.EPISODIC, turn.request.prompt, scope)]

    return Agent(
        provider,
        capabilities=[
            GrantEffects("memory-read", "memory-write", "memory-flush"),
            MemoryCapability(store, scope, writer=store, records_from=what_was_said, lifecycle=store),
            PromptingCapability(sources=["You are a helpful assistant."]),
        ],
    )


def main():
    with tempfile.TemporaryDirectory() as folder, SqliteStore(Path(folder, "memory.sqlite")) as store:
        for user, prompt in (
            ("ann", "My favourite tea is oolong."),
            ("ann", "What is my favourite tea?"),
            ("bob", "What is my favourite tea?"),
        ):
            print(f"{user}: {prompt}\n  -> {agent_for(user, store).run(prompt).reply}")


if __name__ == "__main__":
    main()
