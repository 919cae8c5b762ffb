from operators.runtime import Key
from operators.runtime.workqueue import WorkQueue


def test_a_key_is_queued_once_and_never_given_to_two_workers():
    work, a, b, c = WorkQueue(longest_retry=1), Key("a"), Key("b"), Key("c")
    work.add(a)
    work.add(a)
    assert work.take() == a
    work.add(a)
    work.add(b)
    assert work.take() == b
    work.done(a)
    work.add(c)
    assert [work.take(), work.take()] == [a, c]


def test_a_failed_key_returns_before_a_postponed_one():
    work, failing = WorkQueue(longest_retry=1), Key("failing")
    work.add(Key("postponed"), 3600)
    work.add(failing)
    work.done(work.take(), failed=True)
    assert work.take() == failing
