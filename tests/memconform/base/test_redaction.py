from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memconform.base.errors import InputError
from memconform.base.redaction import (
    forgetting_secrets,
    redacted,
    redacted_message,
    remember_arguments,
    without_secrets,
)
from memconform.postgres import name_of_database
from memconform.scan.redis_link import unopened_connection

# Marked at both ends and between its odd characters, so that any piece that escapes can be seen.
passwords = st.lists(st.sampled_from([*"@/?#:%&= '\"\\[],;\né", "%40", "5432"]), max_size=4).map(
    lambda odd: "SECRET".join(["", *odd, ""])
)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("redis://:hunter2@host:1/0", "redis://:***@host:1/0"),
        ("redis://hunter2@host", "redis://***@host"),
        ("postgresql://ann:hun@ter/2@host/db", "postgresql://ann:***@host/db"),
        ("postgresql://host/db?password=hunter2&x=1", "postgresql://host/db?password=***&x=1"),
        (
            "host=h password='hun ter\\'2' sslpassword = key user=ann",
            "host=h password=*** sslpassword = *** user=ann",
        ),
        ("postgresql://ann@host:1/db", "postgresql://ann@host:1/db"),
    ],
)
def test_an_address_is_shown_without_its_passwords(address, shown):
    assert redacted(address) == shown


def test_a_message_loses_the_password_in_both_spellings():
    assert redacted("redis://:a%2Fb@host", "tried a/b, from a%2Fb") == "tried ***, from ***"


def test_a_short_password_does_not_garble_a_message():
    assert redacted("redis://:e@host", "connection refused") == "connection refused"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--option", "url=postgresql://ann:Left/@Right@host/db"],
        ["--option", "dsn=host=h password='Left \\' Right' user=ann"],
        ["--option", "api_key=Left Right"],
        ["--exec", "node store.js --token Left-Right --quiet"],
        ["--exec", "env DB_PASSWORD='Left Right' node store.js"],
        ["--exec", "node store.js 'host=h password=Left&Right'"],
        ["redis://Left-Right@host"],
    ],
)
def test_a_secret_in_an_argument_is_hidden_however_it_is_quoted(arguments):
    with forgetting_secrets():
        remember_arguments(arguments)
        for said in (arguments[-1], repr(arguments), arguments[-1].replace("//", "/")):
            shown = without_secrets(said)
            assert "Left" not in shown
            assert "Right" not in shown


def test_a_common_word_as_a_password_leaves_data_alone():
    with forgetting_secrets():
        remember_arguments(["postgresql://ann:oak@host/db"])
        assert without_secrets("tenant=oak at ann:oak@host") == "tenant=oak at ann:***@host"
        assert redacted_message("wrong password oak") == "wrong password ***"
    assert redacted_message("wrong password oak") == "wrong password oak"


def redis_name(url):
    return unopened_connection(url, 1)[1]


each_server = pytest.mark.parametrize(
    ("name_of", "template"),
    [(name_of_database, "postgresql://ann:{}@127.0.0.1:1/0"), (redis_name, "redis://ann:{}@127.0.0.1:1/0")],
    ids=["postgres", "redis"],
)


@each_server
@given(password=passwords)
def test_a_password_that_is_not_encoded_is_refused_or_stays_out_of_the_name(name_of, template, password):
    url = template.format(password)
    assert "SECRET" not in redacted(url)
    try:
        assert name_of(url).endswith(" at 127.0.0.1:1/0")
    except InputError as error:
        assert "SECRET" not in str(error)


@each_server
@given(password=passwords)
def test_an_encoded_password_is_always_accepted(name_of, template, password):
    assert name_of(template.format(quote(password, safe=""))).endswith(" at 127.0.0.1:1/0")


@pytest.mark.parametrize("name_of", [name_of_database, redis_name])
@given(
    start=st.sampled_from(["", "redis://", "unix://", "postgresql://", "host=", "redis://h?"]), rest=st.text()
)
def test_any_address_gives_a_name_or_a_clear_error(name_of, start, rest):
    try:
        assert name_of(start + rest).startswith(("Redis", "Postgres"))
    except InputError as error:
        assert "URL" in str(error)


@pytest.mark.parametrize(
    ("name_of", "url"),
    [
        (name_of_database, ""),
        (name_of_database, "postgresql://ann:SECRET/db"),
        (name_of_database, "postgresql://host?password=a@SECRET"),
        (name_of_database, "host=h password=two SECRET"),
        (name_of_database, "redis://:SECRET@host/0"),
        (redis_name, ""),
        (redis_name, "redis://:SECRET@/0"),
        (redis_name, "redis://:SECRET@host/zero"),
        (redis_name, "redis://host/0?password=a&SECRET=b"),
        (redis_name, "postgresql://ann:SECRET@host/db"),
    ],
)
def test_an_address_that_would_mislead_the_driver_is_refused_before_connecting(name_of, url):
    with pytest.raises(InputError, match="URL") as refusal:
        name_of(url)
    assert "SECRET" not in str(refusal.value)
