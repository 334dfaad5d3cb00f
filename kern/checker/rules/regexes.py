"""Membership in regular languages."""

from kern.checker import string_axioms
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected, require
from kern.checker.rules.registry import Clause, Context, Numbers, choice, rule
from kern.checker.rules.strings import chosen
from kern.checker.string_axioms import Vocabulary
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.terms import Term


@rule
def derivatives(context: Context, first: Term, *others: Term) -> Clause:
    """Memberships of one word, or denials of them, cannot all hold if no word fits them all.

    None does if no derivative of their intersection holds the empty word.
    """
    from kern.checker.models.regexes import intersection

    literals, languages = (first, *others), []
    require(all(each.atom.op == "str.in_re" and not each.loose for each in literals), "expected memberships")
    require(len({each.atom.args[0] for each in literals}) == 1, "the memberships are of different words")
    try:
        for each in literals:
            language = context.evaluator.value(each.atom.args[1])
            languages.append(~language if each.op == "not" else language)
        require(intersection(languages).is_empty(), "some word fits them all")
    except Undetermined as reason:
        raise Rejected(str(reason)) from None
    return tuple([-each for each in literals])


@rule
def regular_form(context: Context, term: Term, *, numbers: Numbers) -> Clause:
    """One clause that states an operator as a membership, or a membership by its expression's parts."""
    return chosen(context, string_axioms.regular_form, term, numbers)


@rule
def joined_membership(context: Context, word: Term, *regexes: Term) -> Clause:
    """s1 in R1, ..., sn in Rn  entail  s1 ++ ... ++ sn in R1 ... Rn."""
    require(word.op == "str.++" and len(word.args) == len(regexes), "each part needs one expression")
    v = Vocabulary(context.terms)
    given = [-v("str.in_re", part, regex) for part, regex in zip(word.args, regexes, strict=True)]
    return (*given, v("str.in_re", word, v("re.++", *regexes)))


def _naturals(numbers: Numbers, count: int) -> list[int]:
    whole = [number for number in numbers if isinstance(number, int) and number >= 0]
    require(len(whole) == len(numbers) == count, f"expected {count} natural numbers")
    return whole


@rule
def length_class(context: Context, word: Term, *, numbers: Numbers) -> Clause:
    """n <= |s|,  or |s| <= n,  or |s| mod (m + 1) = n,  entails that s is among the words of such lengths."""
    v, (case, n, m) = Vocabulary(context.terms), _naturals(numbers, 3)
    size, first, period = v.length(word), v.any_letters(n, n), v.any_letters(m + 1, m + 1)
    given, regex = [
        (v("<=", n, size), v("re.++", first, v("re.all"))),
        (v("<=", size, n), v.any_letters(0, n)),
        (v("=", v("mod", size, m + 1), n), v("re.++", first, v("re.*", period))),
    ][choice((case,), 3)]
    return (-given, v("str.in_re", word, regex))


@rule
def letter_class(context: Context, word: Term, index: Term, *, numbers: Numbers) -> Clause:
    """low <= s[i] <= high  entails that s has such a letter: somewhere, after n others, or before n."""
    v, (case, n, low, high) = Vocabulary(context.terms), _naturals(numbers, 4)
    require(low <= high <= MAX_CODE_POINT, "this is not a range of code points")
    letter, others, anything = v.letters(low, high), v.any_letters(n, n), v("re.all")
    placed, regex = [
        ([], v.around(letter)),
        ([-v("=", index, n)], v("re.++", others, letter, anything)),
        ([-v("=", v("+", index, n + 1), v.length(word))], v("re.++", anything, letter, others)),
    ][choice((case,), 3)]
    code = v.item(word, index)
    return (-v("<=", low, code), -v("<=", code, high), *placed, v("str.in_re", word, regex))
