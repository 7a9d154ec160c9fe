"""The reference behind the JSON-lines protocol. An argument names a way to misbehave in `admit`."""

import base64
import json
import os
import sys
import time
from pathlib import Path

from memconform.reference import ReferenceAdapter
from memconform_suite.contract import METHODS

HOW = sys.argv[1] if sys.argv[1:] else ""


class WithEveryMethod(ReferenceAdapter):
    def sweep_expired(self):
        """The reference serves no expired record, so it has nothing to do."""


def with_bytes(observation):
    if isinstance(observation, dict) and isinstance(observation.get("raw"), str):
        return observation | {"raw": base64.b64decode(observation["raw"], validate=True)}
    return observation


def misbehave(line, request):
    if HOW == "reverses":
        request["params"][0].reverse()
    elif HOW == "prints":
        print(f"got {line}{line}{{}}\n[1]\nno newline {{", end="")
    elif len(request["params"][0]) < 3:
        return
    elif HOW == "raises":
        raise KeyError("scope")
    elif HOW == "exits":
        os._exit(3)
    elif HOW == "hangs":
        time.sleep(600)
    elif HOW == "tears":
        print(json.dumps({"id": request["id"], "result": {}})[:-1])


class Server:
    def perform(self, method, params):
        if method == "hello":
            return params[0] | ({"version": 2} if HOW == "newer" else {})
        if method == "open":
            self.adapter = WithEveryMethod(Path(params[0]), **params[1])
            methods = [name for name in METHODS if hasattr(self.adapter, name)]
            return {"methods": methods, "traits": getattr(self.adapter, "traits", None)}
        if method in ("close", "destroy"):
            return getattr(self.adapter, "close", lambda: None)()
        if method == "audit_source":
            params[0] = with_bytes(params[0])
        if method == "run":
            params[0] = [with_bytes(observation) for observation in params[0]]
        return getattr(self.adapter, method)(*params)


server = Server()
for line in sys.stdin:
    request = json.loads(line)
    try:
        if request["method"] == "admit":
            misbehave(line, request)
        reply = {"result": server.perform(request["method"], request["params"])}
    except Exception as error:
        if hasattr(error, "error_class"):
            reply = {"refusal": {"error_class": error.error_class, "detail": error.detail}}
        else:
            reply = {"error": {"message": repr(error)}}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
