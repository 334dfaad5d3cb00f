from kern.logic.walk import postorder, run


def test_each_node_comes_once_and_after_its_children():
    graph = {"a": "bc", "b": "d", "c": "db", "d": ""}
    assert "".join(postorder("ac", graph.get)) == "dbca"


def test_a_walk_may_be_deeper_than_the_stack():
    assert list(postorder([20_000], lambda n: [n - 1] if n else [])) == list(range(20_001))


def test_so_may_a_recursion():
    def total(n):
        return n + (yield total(n - 1)) if n else 0

    assert run(total(20_000)) == sum(range(20_001))
