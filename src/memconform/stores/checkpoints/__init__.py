"""LangGraph's checkpointers."""
