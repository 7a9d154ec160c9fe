import shlex
import sys
from pathlib import Path

import pytest

from memconform_suite import AdapterSpec
from memconform_suite.calling import Refusal
from memconform_suite.failures import Crashed
from memconform_suite.transport.opening import connect

CONVERSATION = Path(__file__).parent / "v1" / "protocol.jsonl"

# Gives each recorded reply, if the request is the recorded one.
PLAYBACK = """
import json, sys
lines = open(sys.argv[1]).read().splitlines()
for request, reply in zip(lines[::2], lines[1::2]):
    assert json.loads(input()) == json.loads(request)
    print(reply, flush=True)
"""


def test_a_version_1_conversation():
    command = shlex.join([sys.executable, "-c", PLAYBACK, str(CONVERSATION)])
    with connect(AdapterSpec(command=command, options={"region": "eu"})) as connection:
        connection.open(Path("workdir"))
        assert connection.methods == {"audit_source", "run", "certify", "report"}
        assert not connection.durable
        outcomes = connection.call("run", ([{"source": "s", "raw": b"{}\n"}], 1)).answer
        assert outcomes == {"s": {"outcome": "added", "observed": "full_raw"}}
        assert connection.call("certify", ("t",)).refusal == Refusal("unknown_source", "t was never audited")
        with pytest.raises(Crashed, match="the disk is full") as crash:
            connection.call("report", ())
        assert crash.value.traceback == "at report"
        connection.close()
        connection.destroy()
