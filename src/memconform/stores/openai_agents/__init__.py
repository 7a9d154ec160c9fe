"""The sessions of the OpenAI Agents SDK."""
