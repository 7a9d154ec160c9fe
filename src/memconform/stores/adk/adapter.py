"""A session service of Google's ADK. The scope is app, user and session, and a message is an event."""

from pathlib import Path
from typing import Any

from memconform.stores.adapter import Scope, refusing
from memconform.stores.connector import is_a
from memconform.stores.conversation_adapter import ConversationLibraryAdapter, Message, is_in_memory


class SessionServiceAdapter(ConversationLibraryAdapter):
    def __init__(self, service: Any, workdir: Path) -> None:
        super().__init__(workdir)
        self._service = service
        is_a_dict = is_a(service, "google", "InMemorySessionService")
        has_no_file = getattr(service, "_db_path", None) in ("", ":memory:")
        self.durable = not (is_a_dict or has_no_file or is_in_memory(getattr(service, "db_engine", None)))
        # It promises no `threads`: of two callers that append to one session, one is refused as stale.
        self.traits = {
            "kinds": ["app", "user", "session"],
            "messages": "chat",
            "ordered_by": "arrival" if is_a_dict else "timestamp",
            "atomic_appends": False,
            "trims": "nothing" if is_a(service, "google", "DatabaseSessionService") else "whitespace",
            "without": ["pop_message"],
            "crashes": True,
        }

    async def append_messages(self, scope: Scope, messages: list[Message]) -> None:
        with refusing(Exception):
            session = await self._session(scope, 0) or await self._service.create_session(**_names(scope))
            for message in messages:
                await self._service.append_event(session, _event(message))

    async def read_messages(self, scope: Scope, limit: int | None) -> list[Message]:
        with refusing(Exception):
            session = await self._session(scope, limit)
        return list(map(_message, session.events if session else ()))

    async def clear_messages(self, scope: Scope) -> None:
        with refusing(Exception):
            await self._service.delete_session(**_names(scope))

    async def close(self) -> None:
        if hasattr(self._service, "close"):
            await self._service.close()

    async def _session(self, scope: Scope, limit: int | None) -> Any:
        from google.adk.sessions.base_session_service import GetSessionConfig

        return await self._service.get_session(
            **_names(scope), config=GetSessionConfig(num_recent_events=limit)
        )


def _names(scope: Scope) -> dict[str, str]:
    return dict(zip(("app_name", "user_id", "session_id"), (id for _, id in scope), strict=True))


def _event(message: Message) -> Any:
    from google.adk.events import Event
    from google.genai.types import Content, Part

    return Event(
        author=message["role"],
        content=Content(
            role="user" if message["role"] == "user" else "model", parts=[Part(text=message["content"])]
        ),
        timestamp=message["timestamp"],
        custom_metadata=message["metadata"],
    )


def _message(event: Any) -> Message:
    return {"role": event.author, "content": event.content.parts[0].text, "metadata": event.custom_metadata}
