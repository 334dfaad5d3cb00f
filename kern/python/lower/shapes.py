"""What is done to values of every kind alike: merging two, replacing variables, and making an unknown one."""

from collections.abc import Callable, Hashable, Iterable
from typing import assert_never, cast

from kern.il.formulas import Formulas, whole
from kern.logic.sorts import BOOL, INT, Sort
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.python.lower.values import (
    NOTHING,
    UNBOUND,
    Atom,
    Box,
    Either,
    Items,
    Listed,
    Mapped,
    Member,
    Opaque,
    Record,
    Ref,
    Scalar,
    Static,
    Text,
    Thrown,
    Value,
    View,
    atoms,
)

# Makes a symbol of a sort, applied to the indexes of the sequences that it is inside.
Maker = Callable[[Sort, tuple[Term, ...]], Term]
_LITERAL = b"\xfe"  # So that no small number is a literal's code.


def cases(f: Formulas, value: Value) -> tuple[tuple[Term, Atom], ...]:
    return value.cases if isinstance(value, Either) else ((f.true, value),)


def either(f: Formulas, options: Iterable[tuple[Term, Atom]]) -> Value:
    """Of options whose guards exclude each other. Those of one kind are merged."""
    found: dict[Hashable, tuple[Term, Atom]] = {}
    for guard, atom in options:
        if guard is not f.false:
            if earlier := found.get(key := kind_of(atom)):
                guard, atom = f.either(earlier[0], guard), _merge_atoms(f, earlier[0], earlier[1], atom)
            found[key] = (guard, atom)
    return next(iter(found.values()))[1] if len(found) == 1 else Either(tuple(found.values()))


def kind_of(atom: Atom) -> Hashable:
    """Equal for two atoms that can be merged into one."""
    match atom:
        case Scalar(term):
            return term.sort
        case Text() | Box():
            return type(atom).__name__
        case Listed("tuple", tuple(items)):
            return len(items)
        case Listed(kind) | Mapped(kind) | Record(kind) | Member(kind):
            return kind
        case Thrown(exception, origin):
            return exception.kind, origin
        case Static() | Ref() | Opaque():
            return atom
    assert_never(atom)


def text(f: Formulas, literal: str) -> Text:
    return Text(f.integer(int.from_bytes(_LITERAL + literal.encode(errors="surrogatepass"))), literal)


def literal_of(code: int) -> str | None:
    data = code.to_bytes((code.bit_length() + 7) // 8) if code > 0 else b""
    try:
        return data[1:].decode(errors="surrogatepass") if data.startswith(_LITERAL) else None
    except UnicodeDecodeError:
        return None


def text_with_code(f: Formulas, code: Term) -> Text:
    if (number := whole(code)) is not None and (literal := literal_of(number)) is not None:
        return text(f, literal)
    size = f.largest(f.zero, f.apply("len", "len", [code], INT))
    return Text(code, view(f, size, lambda i: Scalar(f.apply("character", "character", [code, i], INT))))


def characters(f: Formulas, string: Text) -> Items:
    found = string.characters
    return tuple(Scalar(f.integer(ord(each))) for each in found) if isinstance(found, str) else found


def view(f: Formulas, size: Term, item: Callable[[Term], Value]) -> Items:
    hole = f.variable()
    found = NOTHING if size is f.zero else item(hole)
    return View(size, hole, found) if atoms(found) else ()


def length(f: Formulas, items: Items | str) -> Term:
    return items.length if isinstance(items, View) else f.integer(len(items))


def at(f: Formulas, items: Items, index: Term) -> Value:
    """Anything of the items' type, if there is no such index."""
    if isinstance(items, View):
        return substitute(f, items.item, {items.hole: index})
    if (place := whole(index)) is not None and 0 <= place < len(items):
        return items[place]
    found: Value = NOTHING
    for place in reversed(range(len(items))):
        found = merge(f, f.equal(index, f.integer(place)), items[place], found)
    return found


def any_item(f: Formulas, items: Items) -> Value:
    """A value of the items' type."""
    found: Value = items.item if isinstance(items, View) else NOTHING
    for each in () if isinstance(items, View) else items:
        found = widen(f, found, each)
    return found


def widen(f: Formulas, first: Value, second: Value) -> Value:
    """A value whose type covers both."""
    return merge(f, f.canonical_variable(0, BOOL), first, second)


def merge(f: Formulas, condition: Term, then: Value, otherwise: Value) -> Value:
    if then is otherwise or otherwise is NOTHING or then is NOTHING:
        return otherwise if then is NOTHING else then
    if condition.atom is f.true:
        return then if condition is f.true else otherwise
    first, second = ({kind_of(a): (guard, a) for guard, a in cases(f, each)} for each in (then, otherwise))
    merged = []
    for key, (_, either_one) in (first | second).items():
        (p, a), (q, b) = (each.get(key, (f.false, either_one)) for each in (first, second))
        merged.append((f.choose(condition, p, q), _merge_atoms(f, condition, a, b)))
    return merged[0][1] if len(merged) == 1 else Either(tuple(merged))


def _merge_atoms(f: Formulas, condition: Term, a: Atom, b: Atom) -> Atom:
    if a is b or a == b:
        return a
    match a, b:
        case Scalar(), Scalar():
            return Scalar(f.choose(condition, a.term, b.term))
        case Text(), Text():
            both = merge_items(f, condition, characters(f, a), characters(f, b))
            return Text(f.choose(condition, a.code, b.code), both)
        case Member(), Member():
            return Member(a.enum, f.choose(condition, a.index, b.index))
        case Record(), Record():
            return _merge_records(f, condition, a, b)
        case Listed(), Listed():
            return Listed(a.kind, merge_items(f, condition, a.items, b.items))
        case Mapped(), Mapped():
            hole = f.variable()
            (p, x), (q, y) = look_up(f, a, hole), look_up(f, b, hole)
            keys = merge_items(f, condition, a.keys, b.keys)
            return Mapped(a.kind, keys, hole, f.choose(condition, p, q), merge(f, condition, x, y))
        case Box(), Box():
            return Box(merge(f, condition, a.content, b.content))
    a, b = cast(Thrown, a), cast(Thrown, b)  # Two of any other one kind are equal.
    return Thrown(_merge_records(f, condition, a.exception, b.exception), a.origin)


def _merge_records(f: Formulas, condition: Term, a: Record, b: Record) -> Record:
    names = a.fields | b.fields
    return Record(
        a.kind, {n: merge(f, condition, a.fields.get(n, UNBOUND), b.fields.get(n, UNBOUND)) for n in names}
    )


def merge_items(f: Formulas, condition: Term, a: Items, b: Items) -> Items:
    if a is b or a == b:
        return a
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(merge(f, condition, x, y) for x, y in zip(a, b, strict=True))
    size = f.choose(condition, length(f, a), length(f, b))
    return view(f, size, lambda i: merge(f, condition, at(f, a, i), at(f, b, i)))


def look_up(f: Formulas, table: Mapped, code: Term) -> tuple[Term, Value]:
    done = {table.hole: code}
    return f.replace(table.has, done), substitute(f, table.get, done)


def substitute(f: Formulas, value: Value, done: dict[Term, Term]) -> Value:
    """`done` is as for `Formulas.replace`."""

    def within(items: Items) -> Items:
        if isinstance(items, tuple):
            return tuple(map(whole_value, items))
        # A new hole, since the old one may be in what takes a variable's place.
        return view(f, f.replace(items.length, done), lambda i: whole_value(at(f, items, i)))

    def whole_value(part: Value) -> Value:
        return either(f, [(f.replace(guard, done), atom(each)) for guard, each in cases(f, part)])

    def atom(each: Atom) -> Atom:
        match each:
            case Scalar(term):
                return Scalar(f.replace(term, done))
            case Text(code, found):
                if (number := whole(code := f.replace(code, done))) is not None and literal_of(number):
                    return text_with_code(f, code)
                return Text(code, found if isinstance(found, str) else within(found))
            case Member(enum, index):
                return Member(enum, f.replace(index, done))
            case Record(kind, fields):
                return Record(kind, {name: whole_value(part) for name, part in fields.items()})
            case Listed(sequence, items):
                return Listed(sequence, within(items))
            case Mapped(table, keys):
                has, get = look_up(f, each, hole := f.variable())
                return Mapped(table, within(keys), hole, f.replace(has, done), whole_value(get))
            case Static() | Ref() | Opaque() | Box() | Thrown():
                return each
        assert_never(each)

    return (whole_value(value) if value.cases else NOTHING) if isinstance(value, Either) else atom(value)


def shape(f: Formulas, value: Value) -> Hashable:
    """Equal for two values if `unknown` makes no difference between them."""

    def of(atom: Atom) -> Hashable:
        match atom:
            case Record(_, fields):
                return frozenset((name, shape(f, each)) for name, each in fields.items())
            case Listed("tuple", tuple(items)):
                return tuple(shape(f, each) for each in items)
            case Listed(_, items):
                return shape(f, any_item(f, items))
            case Mapped(keys=keys, get=get):
                return shape(f, any_item(f, keys)), shape(f, get)
            case Box(inner) | Thrown(inner):
                return shape(f, inner)
        return None

    return frozenset((kind_of(each), of(each)) for each in atoms(value))


def unknown(f: Formulas, like: Value, make: Maker, indexes: tuple[Term, ...] = ()) -> Value:
    """Any value of the same type."""

    def within(items: Items) -> Items:
        if not atoms(item := any_item(f, items)):
            return ()
        size = f.largest(f.zero, make(INT, indexes))
        return view(f, size, lambda i: unknown(f, item, make, (*indexes, i)))

    def record(each: Record) -> Record:
        return Record(each.kind, {name: unknown(f, v, make, indexes) for name, v in each.fields.items()})

    def atom(each: Atom) -> Atom:
        match each:
            case Scalar(term):
                return Scalar(make(term.sort, indexes))
            case Text():
                return text_with_code(f, make(INT, indexes))
            case Member(enum):
                index = make(INT, indexes)
                return Member(enum, f.choose(f.within(index, f.integer(len(enum.values))), index, f.zero))
            case Record():
                return record(each)
            case Listed("tuple", tuple(items)):
                return Listed("tuple", tuple(unknown(f, item, make, indexes) for item in items))
            case Listed(kind, items):
                return Listed(kind, within(items))
            case Mapped(table, keys, get=get):
                keys, inner = within(keys), (*indexes, hole := f.variable())
                has = make(BOOL, inner) if keys else f.false
                return Mapped(table, keys, hole, has, unknown(f, get, make, inner))
            case Box(content):
                return Box(unknown(f, content, make, indexes))
            case Thrown(exception, origin):
                return Thrown(record(exception), origin)
            case Static() | Ref() | Opaque():
                return each
        assert_never(each)

    options, rest = [], f.true
    for left, each in zip(reversed(range(len(atoms(like)))), atoms(like), strict=True):
        is_this = make(BOOL, indexes) if left else f.true
        options.append((f.both(rest, is_this), atom(each)))
        rest = f.both(rest, -is_this)
    return either(f, options) if options else NOTHING


def function_of(f: Formulas, name: Hashable, hint: str, arguments: Iterable[Value], like: Value) -> Value:
    """An unknown value of that type, which is the same wherever the name and the arguments are."""
    terms: list[Term] = []
    key = (name, tuple(_skeleton(f, each, 0, terms) for each in arguments))
    made = iter(range(1 << 30))
    return unknown(f, like, lambda sort, indexes: f.apply((key, next(made)), hint, (*terms, *indexes), sort))


def _skeleton(f: Formulas, value: Value, depth: int, terms: list[Term]) -> Hashable:
    """What is left of a value without its terms, which are added to `terms`.

    The logic has no functions as arguments, so what depends on a hole stays in the skeleton.
    """
    holes = {f.canonical_variable(each) for each in range(depth)}

    def lifted(root: Term) -> Term:
        def taken_out(term: Term) -> Term:
            terms.append(term)
            return f.canonical_variable(100 + len(terms), term.sort)

        stays: dict[Term, Term] = {}
        for term in postorder([root], lambda each: each.args if each.has_free or each.loose else ()):
            if term in holes or term.loose or any(each in stays for each in term.args):
                stays[term] = f.terms.rebuild(term, tuple(stays.get(e) or taken_out(e) for e in term.args))
        return stays.get(root) or taken_out(root)

    def inner(part: Value) -> Hashable:
        return _skeleton(f, part, depth, terms)

    def within(items: Items) -> Hashable:
        if isinstance(items, tuple):
            return tuple(map(inner, items))
        return lifted(items.length), _skeleton(f, at(f, items, f.canonical_variable(depth)), depth + 1, terms)

    def of(atom: Atom) -> Hashable:
        match atom:
            case Scalar(term) | Text(term) | Member(_, term):
                return lifted(term)
            case Record(_, fields):
                return tuple((name, inner(each)) for name, each in fields.items())
            case Listed(_, items):
                return within(items)
            case Mapped(keys=keys):
                _, get = look_up(f, atom, f.canonical_variable(depth))
                return within(keys), _skeleton(f, get, depth + 1, terms)
            case Static():
                return None
            case Ref() | Opaque() | Box() | Thrown():
                return object()  # Nothing is known of its content, so it is like no other.
        assert_never(atom)

    if isinstance(value, Either):
        return tuple((lifted(guard), kind_of(atom), of(atom)) for guard, atom in value.cases)
    return kind_of(value), of(value)
