import pytest

from kern.project.configuration import ConfigurationError, matches, read_configuration


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("tests", "tests/test_a.py::test_b[1]", True),
        ("./tests/", "tests/test_a.py", True),
        ("a.py::test_b", "a.py::test_b[1]", True),
        ("a.py::test_b[1]", "a.py::test_b[1]", True),
        ("spec.smt2", "spec.smt2:12", True),
        ("src/**/*.py", "src/a.py::f", True),
        ("a.py::test_b", "a.py::test_b2", False),
        ("a.py::test_b[1]", "a.py::test_b1", False),
        ("test", "tests/test_a.py", False),
    ],
)
def test_patterns(pattern, name, expected):
    assert matches(pattern, name) is expected


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ('[x]\nrequires = 1\n[tool.kern]\n# requires\nrequires = ["tests"]', (5, 1), "one or more of proof"),
        ("[tool.kern]\nrequires = []", (2, 1), "one or more of proof"),
        ("[tool.kern]\nexclude = [1]", (2, 1), "list of strings"),
        ("[tool.kern]\nexclude = ]", (2, 11), "Invalid value"),
        ('[tool.kern.waivers]\nclaim = "a"', (1, 12), "double brackets"),
        (
            '[[tool.kern.waivers]]\nclaim="a"\nreason="b"\n[[tool.kern.waivers]]\nclaim="c"',
            (4, 13),
            "`reason`",
        ),
        ('[[tool.kern.waivers]]\nclaim = "a"\nreason = " "', (3, 1), "`reason`"),
        ('[[tool.kern.claims]]\nname = "a"\ntest = "b"', (3, 1), "did you mean `tests`"),
        ('[[tool.kern.claims]]\nname = "a"', (2, 9), "needs one of"),
    ],
)
def test_a_mistake_is_located(text, place, said):
    with pytest.raises(ConfigurationError, match=said) as caught:
        read_configuration(text, is_pyproject=True)
    assert (caught.value.line, caught.value.column) == place


def test_a_section_means_the_same_in_either_file():
    assert read_configuration("[project]", is_pyproject=True) is None
    for text, is_pyproject in [("[tool.kern]\n", True), ("[tool.kern]\n", False), ("", False)]:
        assert read_configuration(text + 'requires = "test"', is_pyproject).requires == ("test",)
