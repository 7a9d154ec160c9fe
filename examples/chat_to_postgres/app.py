"""A chat agent on LangGraph. A function stands in for the model, so that it runs offline."""

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt


def reply(state):
    said = state["messages"][-1].content
    if "refund" in said:
        return {"messages": [AIMessage(f"Your refund is {interrupt('Approve this refund?')}.")]}
    return {"messages": [AIMessage(f"You said: {said}")]}


def agent(checkpointer):
    graph = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply")
    return graph.compile(checkpointer=checkpointer)


def thread(name):
    return {"configurable": {"thread_id": name}}
