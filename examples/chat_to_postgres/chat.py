"""Three people talk to the agent. Bob's thread then waits for an approval."""

from app import agent, thread
from langgraph.checkpoint.sqlite import SqliteSaver

CHATS = {
    "ann": ["I keep bees", "I moved to Porto", "What do bees eat in winter?"],
    "bob": ["My radio arrived broken", "I want a refund"],
    "cy": ["Hello"],
}

with SqliteSaver.from_conn_string("chats.db") as checkpointer:
    for name, lines in CHATS.items():
        for line in lines:
            agent(checkpointer).invoke({"messages": [("user", line)]}, thread(name))
