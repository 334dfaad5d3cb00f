"""What the operators on strings and sequences mean, as clauses about lengths, items and membership.

Each public function takes a closed term, and gives the clauses that the rule of its name chooses among.
"""

from kern.logic.derived import build
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.sorts import INT, STRING
from kern.logic.terms import Term, Terms

Clauses = list[tuple[Term, ...]]
Number = Term | int
_ZERO = ord("0")


class Vocabulary:
    """Shorthand for the terms of these clauses. A Python int stands for its numeral."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def __call__(self, op: str, *args: Number) -> Term:
        return build(self.terms, op, list(map(self.number, args)))

    def number(self, value: Number) -> Term:
        return value if isinstance(value, Term) else self.terms.number(value, INT)

    def text(self, word: str) -> Term:
        return self.terms.make("string", (), (word,))

    def length(self, word: Term) -> Term:
        return self.number(len(word.params[0])) if word.op == "string" else self("str.len", word)

    def item(self, word: Term, index: Number) -> Term:
        """Of a string, the code point; -1 outside it."""
        return self.terms.apply("str.code_at" if word.sort is STRING else "seq.nth", word, self.number(index))

    def before(self, word: Term, end: Number) -> Term:
        return self("str.substr", word, 0, end)

    def after(self, word: Term, start: Number) -> Term:
        return self("str.substr", word, start, self("-", self.length(word), start))

    def letters(self, low: int, high: int) -> Term:
        return self("re.range", self.text(chr(low)), self.text(chr(high)))

    def any_letters(self, fewest: int, most: int) -> Term:
        return self.terms.make("re.loop", (self("re.allchar"),), (fewest, most))

    def around(self, regex: Term) -> Term:
        return self("re.++", self("re.all"), regex, self("re.all"))

    def window(self, term: Term) -> tuple[Term, Term, Term]:
        """The word, start and count of a `str.substr` or `str.at`."""
        word, start, count = (*term.args, self.number(1))[:3]
        return word, start, count

    def beside(self, word: Term, pattern: Term, start: Number = 0) -> tuple[Term, Term]:
        """What is left and right of the first `pattern` in `word`."""
        found = self("str.indexof", word, pattern, start)
        return self.before(word, found), self.after(word, self("+", found, self.length(pattern)))


def definition(v: Vocabulary, term: Term) -> Clauses:
    """Their new terms have definitions in turn, but that ends."""
    args = term.args
    match term.op:
        case "str.len":
            return [(v("<=", 0, term),)]
        case "str.++":
            return [(v("=", v.length(term), v("+", *map(v.length, args))),)]
        case "seq.unit":
            return [(v("=", v.length(term), 1),), (v("=", v.item(term, 0), *args),)]
        case "str.substr" | "str.at":
            return _substring_length(v, term)
        case "str.prefixof":
            part, word = args
            return [(v("=", term, v("=", v.before(word, v.length(part)), part)),)]
        case "str.suffixof":
            part, word = args
            end = v("str.substr", word, v("-", v.length(word), v.length(part)), v.length(part))
            return [(v("=", term, v("=", end, part)),)]
        case "str.contains":
            return [(v("=", term, v("<=", 0, v("str.indexof", *args, 0))),)]
        case "str.indexof":
            word, pattern, start = args
            absent, (left, right) = v("<", term, 0), v.beside(*args)
            return [
                (v("<=", -1, term),),
                (absent, v("<=", 0, start)),
                (absent, v("<=", start, term)),
                (absent, v("<=", v("+", term, v.length(pattern)), v.length(word))),
                (absent, v("=", word, v("str.++", left, pattern, right))),
            ]
        case "str.replace":
            word, pattern, new = args
            found, (left, right) = v("str.contains", word, pattern), v.beside(word, pattern)
            return [(found, v("=", term, word)), (-found, v("=", term, v("str.++", left, new, right)))]
        case "str.replace_all":
            word, pattern, new = args
            size, remains = v.length(pattern), v("str.contains", term, pattern)
            return [
                (v("str.contains", word, pattern), v("=", term, word)),
                (v("<", 0, size), v("=", term, word)),
                (-v("=", size, 1), -remains, v("str.contains", new, pattern)),
            ]
        case "str.replace_re" | "str.replace_re_all":
            return _replaced_match(v, term)
        case "str.count":
            word, letter = args
            bounds: Clauses = [(v("<=", 0, term),), (v("<=", term, v.length(word)),)]
            if word.op == "seq.unit":
                same = v("=", word, letter)
                return [*bounds, (-same, v("=", term, 1)), (same, v("=", term, 0))]
            if word.op != "str.++":
                return bounds
            counts = [v.terms.apply("str.count", part, letter) for part in word.args]
            return [*bounds, (v("=", term, v("+", *counts)),)]
    return _by_code_points(v, term)


def _substring_length(v: Vocabulary, term: Term) -> Clauses:
    word, start, count = v.window(term)
    size, whole = v.length(term), v.length(word)
    starts, counts, is_inside = v("<=", 0, start), v("<=", 0, count), v("<=", start, whole)
    fits = v("<=", v("+", start, count), whole)
    return [
        (-starts, -counts, -fits, v("=", size, count)),
        (-starts, -is_inside, fits, v("=", size, v("-", whole, start))),
        *((needed, v("=", size, 0)) for needed in (starts, counts, is_inside)),
        (v("<=", size, whole),),
    ]


def _replaced_match(v: Vocabulary, term: Term) -> Clauses:
    """With no match the word stays. Otherwise `str.replace_re` replaces some match."""
    word, regex, new = term.args
    matches = v("str.in_re", word, v.around(regex))
    if term.op == "str.replace_re_all":
        return [(matches, v("=", term, word))]
    start, end = v.terms.variables([INT, INT])
    left, match, right = (
        v.before(word, start),
        v("str.substr", word, start, v("-", end, start)),
        v.after(word, end),
    )
    parts = [v("=", word, v("str.++", left, match, right)), v("=", term, v("str.++", left, new, right))]
    some_match = -v.terms.forall([INT, INT], -v("and", v("str.in_re", match, regex), *parts))
    return [(matches, v("=", term, word)), (-matches, some_match)]


def _by_code_points(v: Vocabulary, term: Term) -> Clauses:
    args = term.args
    match term.op:
        case "str.code_at":
            word, index = args
            starts, ends, none = v("<=", 0, index), v("<", index, v.length(word)), v("=", term, -1)
            bounded = v("<=", term, MAX_CODE_POINT)
            return [(-starts, -ends, v("<=", 0, term)), (bounded,), (starts, none), (ends, none)]
        case "str.to_code":
            is_letter = v("=", v.length(*args), 1)
            return [(-is_letter, v("=", term, v.item(args[0], 0))), (is_letter, v("=", term, -1))]
        case "str.from_code":
            is_code = v("<=", 0, *args, MAX_CODE_POINT)
            return [
                (-is_code, v("=", v.length(term), 1)),
                (-is_code, v("=", v.item(term, 0), *args)),
                (is_code, v("=", v.length(term), 0)),
            ]
        case "str.is_digit":
            return [(v("=", term, v("<=", _ZERO, v("str.to_code", *args), _ZERO + 9)),)]
        case "str.to_int":
            return [(v("<=", -1, term),), (v("<", 0, v.length(*args)), v("=", term, -1))]
        case "str.from_int":
            natural = v("<=", 0, *args)
            return [(natural, v("=", v.length(term), 0)), (-natural, v("=", v("str.to_int", term), *args))]
        case "str.<=":
            return [(v("=", term, -v("str.<", *args[::-1])),)]
        case "str.<":
            (left, right), at = args, v.terms.bound(0, INT)
            agree = v("=", v.before(left, at), v.before(right, at))
            parts = v(
                "and", v("<=", 0, at, v.length(left)), agree, v("<", v.item(left, at), v.item(right, at))
            )
            return [(-term, -v.terms.forall([INT], -parts)), (term, v("=", *args), v("str.<", right, left))]
    return []


def unfolding(v: Vocabulary, term: Term) -> Clauses:
    """Each brings in another term of the same operator, so a search takes them one at a time."""
    args = term.args
    match term.op:
        case "str.substr" | "str.at":
            word, start, _ = v.window(term)
            whole = v("str.++", v.before(word, start), term, v.after(word, v("+", start, v.length(term))))
            return [(v("<=", v.length(term), 0), v("=", word, whole))]
        case "str.replace_all":
            word, pattern, new = args
            left, right = v.beside(word, pattern)
            replaced = v("str.++", left, new, v("str.replace_all", right, pattern, new))
            return [
                (v("<=", v.length(pattern), 0), -v("str.contains", word, pattern), v("=", term, replaced))
            ]
        case "str.to_int":
            last = v("-", v.length(*args), 1)
            digit, tens = v("-", v.item(args[0], last), _ZERO), v("str.to_int", v.before(args[0], last))
            is_digit, is_alone, has_tens = v("<=", 0, digit, 9), v("<=", last, 0), v("<=", 0, tens)
            return [
                (is_digit, v("=", term, -1)),
                (is_alone, has_tens, v("=", term, -1)),
                (-is_digit, -is_alone, v("=", term, digit)),
                (-is_digit, -has_tens, v("=", term, v("+", v("*", 10, tens), digit))),
            ]
        case "str.from_int":
            ones = v("str.from_code", v("+", _ZERO, v("mod", *args, 10)))
            joined = v("str.++", v("str.from_int", v("div", *args, 10)), ones)
            return [(-v("<=", 0, *args, 9), v("=", term, ones)), (v("<=", *args, 9), v("=", term, joined))]
    return []


def regular_form(v: Vocabulary, term: Term) -> Clauses:
    """Between `term` and membership in regular languages."""
    args, anything, digit = term.args, v("re.all"), v.letters(_ZERO, _ZERO + 9)
    match term.op:
        case "str.contains":
            return _same(term, v("str.in_re", args[0], v.around(v("str.to_re", args[1]))))
        case "str.prefixof":
            return _same(term, v("str.in_re", args[1], v("re.++", v("str.to_re", args[0]), anything)))
        case "str.suffixof":
            return _same(term, v("str.in_re", args[1], v("re.++", anything, v("str.to_re", args[0]))))
        case "str.to_int":
            return _same(v("<=", 0, term), v("str.in_re", *args, v("re.+", digit)))
        case "str.from_int":
            positive = v("re.++", v.letters(_ZERO + 1, _ZERO + 9), v("re.*", digit))
            numeral = v("re.union", v.letters(_ZERO, _ZERO), positive)
            return _same(v("<=", 0, *args), v("str.in_re", term, numeral))
        case "str.in_re":
            return _membership(v, term)
    return []


def _membership(v: Vocabulary, term: Term) -> Clauses:
    word, regex = term.args
    match regex.op:
        case "str.to_re":
            return _same(term, v("=", word, *regex.args))
        case "re.comp":
            return _same(term, -v("str.in_re", word, *regex.args))
        case "re.inter" | "re.union":
            parts = [v("str.in_re", word, part) for part in regex.args]
            whole, parts = (term, parts) if regex.op == "re.inter" else (-term, [-part for part in parts])
            return [(whole, *(-part for part in parts)), *((-whole, part) for part in parts)]
        case "re.++":
            (first, *rest), at = regex.args, v.terms.bound(0, INT)
            head = v("str.in_re", v.before(word, at), first)
            tail = v("str.in_re", v.after(word, at), v("re.++", *rest))
            return _same(term, -v.terms.forall([INT], -v("and", v("<=", 0, at, v.length(word)), head, tail)))
    return []


def _same(left: Term, right: Term) -> Clauses:
    return [(-left, right), (left, -right)]
