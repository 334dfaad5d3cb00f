import ast

from kern.python.conditions import conjuncts, names_in
from kern.python.markers import Marker


def test_conjuncts_come_in_order_and_stop_at_any_other_operator():
    markers = [
        Marker("requires", ast.parse(t, mode="eval").body, t) for t in ("a and (b and c.d)", "e or f and g")
    ]
    assert list(map(ast.unparse, found := conjuncts(markers))) == ["a", "b", "c.d", "e or (f and g)"]
    assert names_in(*found[1:3]) == {"b", "c"}
