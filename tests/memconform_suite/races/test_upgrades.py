"""`--written-by`, as users give it."""

import json

import pytest

from memconform.base.errors import InputError
from memconform_suite import AdapterSpec, CheckSettings, run_check
from memconform_suite.engine.selection import selected_rules
from tests.memconform_suite.races.test_as_users import ODD, served
from tests.support.commands import memconform

OLD, NEW = "tests.broken.store_upgrades:Embeds", "tests.broken.store_upgrades:NewEmbedderOldVectors"
UPGRADE = "store.upgrade"


def test_the_old_version_may_be_a_command_and_replay_remembers_it(tmp_path):
    options = ["--rule", UPGRADE, "--profile", "quick", "--json", "out.json"]
    checked = memconform("check", NEW, "--written-by", served(OLD), *options, cwd=tmp_path)
    assert checked.returncode == 1 and "close the old version, and open the new one" in checked.stdout
    failure = json.loads((tmp_path / "out.json").read_text())["rules"][0]["failure"]
    assert "--written-by" in failure["commands"][-1]
    assert memconform("replay", failure["saved"], cwd=tmp_path).returncode == 1
    assert memconform("replay", failure["saved"], "--adapter", OLD, cwd=tmp_path).returncode == 0


def test_the_gate_passes_it_on(tmp_path):
    config = f"[adapter]\nfactory = '{NEW}'\n[conformance]\nwritten_by = '{OLD}'\nlevel = 'core'"
    (tmp_path / "memconform.toml").write_text(config)
    gate = memconform("gate", cwd=tmp_path)
    assert gate.returncode == 2 and "--written-by would check nothing" in gate.stdout + gate.stderr


def test_without_an_old_version_its_rules_are_left_out():
    with_old, without = (selected_rules(CheckSettings(), upgrades=given)[0] for given in (True, False))
    assert {rule.id for rule in with_old} - {rule.id for rule in without} == {
        UPGRADE,
        "audit.upgrade",
        "conversation.upgrade",
    }


@pytest.mark.parametrize(
    ("old", "message"),
    [
        (None, "needs the old version"),
        ("nowhere.py:Store", "cannot load the adapter nowhere.py:Store"),
        (f"{ODD}:Forgetful", "both versions need a durable store"),
        (f"{ODD}:WritesNothing", "the old version fails by itself"),
        ("tests.conformant.sharing:AsyncDatabase", "use `memconform parity`"),
    ],
)
def test_an_upgrade_that_cannot_be_judged_is_an_error_and_blames_nobody(old, message):
    with pytest.raises(InputError, match=message):
        run_check(AdapterSpec(NEW).upgrading(old), CheckSettings(rules=[UPGRADE], failures_folder=None))


def test_a_factory_is_told_from_a_command(tmp_path):
    (tmp_path / "my store.py").touch()
    for name in ("old.store:Adapter", "old/store.py:Adapter", f"{tmp_path}/my store.py:Adapter"):
        assert AdapterSpec(NEW).upgrading(name).written_by.factory == name
    for name in ("./old-store", "node old.mjs", "old/bin/python -m memconform_suite.serve store.py:Adapter"):
        assert AdapterSpec(NEW).upgrading(name).written_by.command == name
