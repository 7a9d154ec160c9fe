from asyncio import run

from google.adk.events import Event
from google.adk.sessions import DatabaseSessionService


def equal_times():
    async def main():
        service = DatabaseSessionService("sqlite+aiosqlite:///adk.db")
        session = await service.create_session(app_name="shop", user_id="ann")
        for id in ("question", "answer"):
            await service.append_event(session, Event(id=id, author="user", timestamp=1700000000))
        session = await service.get_session(app_name="shop", user_id="ann", session_id=session.id)
        await service.close()
        return [event.id for event in session.events]

    assert run(main()) == ["answer", "question"]
