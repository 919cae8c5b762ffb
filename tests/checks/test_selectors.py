import pytest

from gherkube.checks.selectors import Selector
from gherkube.errors import InputError

OBJ = {"metadata": {"labels": {"app": "web", "a.io/tier": "2", "blank": ""}}}


@pytest.mark.parametrize(
    "text",
    [
        *["app=web", " app == web , blank= ", "app!=db", "nope!=x", "app", "!nope", "a.io/tier>1"],
        *["app in (db, web),a.io/tier<3", "app notin (db)", "nope notin (a,b)", "blank in (a,)"],
    ],
)
def test_selects(text):
    assert Selector(text).matches(OBJ)


@pytest.mark.parametrize(
    "text", ["app=db", "app=web,nope", "!blank", "nope=", "app>1", "app!=web", "app notin (web)"]
)
def test_does_not_select(text):
    assert not Selector(text).matches(OBJ)


@pytest.mark.parametrize(
    "text",
    ["", " ", "a=b,", "=b", "app: web", "a=b c", "a in b", "a in (b", "!a=b", "a='b'", "a>b"],
)
def test_malformed(text):
    with pytest.raises(InputError):
        Selector(text)


def test_from_an_object():
    rules = [
        {"key": "b", "operator": "In", "values": ["1", "2"]},
        {"key": "c", "operator": "Exists"},
    ]
    assert (
        Selector.of({"matchLabels": {"a": "x"}, "matchExpressions": rules}).text
        == "a=x,b in (1,2),c"
    )
    assert Selector.of({"app": "web"}).matches(OBJ)
