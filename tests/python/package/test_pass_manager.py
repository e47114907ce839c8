import logging

import pytest

from shapec.passes import (
    PassManager,
    inplace_wrapper,
    log_hook,
    loop_pass,
    these_before_those_pass_constraint,
    this_before_that_pass_constraint,
)


def double(x):
    return 2 * x


def increment(x):
    return x + 1


def test_managers_share_nothing():
    twos, threes = PassManager(), PassManager()
    for _ in range(3):
        twos.add_pass(lambda x: 2 * x)
        threes.add_pass(lambda x: 3 * x)
    assert (twos(1), threes(1), PassManager()("same")) == (8, 27, "same")


def test_editing_the_list():
    manager = PassManager.build_from_passlist([double, increment, double, str])
    assert manager(1) == "6"
    manager.replace_pass(double, increment)
    assert manager(1) == "4"
    manager.remove_pass(["increment", "absent"])
    manager.remove_pass(None)
    manager.passes.append(len)
    assert manager(1000) == 4


def test_order_is_validated_before_anything_runs():
    ran = []
    manager = PassManager([inplace_wrapper(ran.append), double, increment])
    manager.validate()
    manager.add_constraint(this_before_that_pass_constraint(increment, double))
    with pytest.raises(RuntimeError, match="^pass schedule constraint violated") as raised:
        manager(1)
    assert "double" in str(raised.value) and "increment" in str(raised.value)
    assert not ran

    manager.solve()
    assert (manager(1), ran) == (4, [1])
    manager.add_constraint(this_before_that_pass_constraint(double, increment))
    with pytest.raises(RuntimeError, match="double"):
        manager.solve()


def test_only_these_before_those_sees_through_wrappers():
    passes = [loop_pass(double, 3), loop_pass(increment, predicate=lambda x: x < 10)]
    assert PassManager(passes, [this_before_that_pass_constraint(increment, double)])(1) == 10
    with pytest.raises(RuntimeError):
        PassManager(passes, [these_before_those_pass_constraint(increment, double)]).validate()


def test_exceptions_of_passes_and_constraints_come_through():
    with pytest.raises(ZeroDivisionError):
        PassManager([lambda x: x // 0, pytest.fail])(1)
    with pytest.raises(KeyError):
        PassManager([double, increment, str], [lambda a, b: {}[a]]).validate()


def test_wrappers(caplog):
    with caplog.at_level(logging.INFO):
        assert PassManager([inplace_wrapper(log_hook(list.pop))])([1, 2]) == [1]
    assert "pop returned 2" in caplog.text
    for arguments in ({}, {"n_iter": 1, "predicate": bool}):
        with pytest.raises(AssertionError):
            loop_pass(double, **arguments)
    with pytest.raises(RuntimeError):
        loop_pass(double, 0)(1)
