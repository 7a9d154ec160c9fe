import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"

from asyncio import gather, run

from agents.extensions.memory import RedisSession


def shared_key():
    async def main():
        url = os.environ["REDIS_URL"]
        ann, other = (RedisSession.from_url(id, url=url) for id in ("ann", "ann:messages"))
        await other.add_items([{"role": "user", "content": "tea"}])
        [error] = await gather(ann.get_items(), return_exceptions=True)
        await other.clear_session()
        return error

    assert "WRONGTYPE" in str(run(main()))
