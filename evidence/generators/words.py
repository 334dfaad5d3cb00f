"""Every bit-vector operator of the standard, as text over the operands A and B."""

BINARY = """bvand bvor bvxor bvnand bvnor bvxnor bvcomp bvadd bvsub bvmul bvudiv bvurem bvsdiv bvsrem bvsmod
bvshl bvlshr bvashr concat = distinct bvule bvult bvuge bvugt bvsle bvslt bvsge bvsgt
bvuaddo bvsaddo bvusubo bvssubo bvumulo bvsmulo bvsdivo""".split()  # noqa: SIM905

# TOP stands for the width less one, and MIDDLE for half of that.
WORD_FORMS = [
    *(f"({name} A B)" for name in BINARY),
    *(f"({name} A)" for name in ("bvnot", "bvneg", "bvnego")),
    *(f"({name} A B A)" for name in ("bvand", "bvor", "bvxor", "bvadd", "bvmul", "concat")),
    *(
        f"((_ {name} {index}) A)"
        for name in ("zero_extend", "sign_extend", "rotate_left", "rotate_right")
        for index in (0, 1, 6)
    ),
    "((_ repeat 1) A)",
    "((_ repeat 3) A)",
    "((_ extract TOP MIDDLE) A)",
    "((_ extract MIDDLE 0) A)",
    "(ite (bvslt A B) A B)",
]
INTEGER_FORMS = [
    "(ubv_to_int A)",
    "(bv2nat A)",
    "(sbv_to_int A)",
    "((_ int_to_bv 3) (sbv_to_int A))",
    "((_ int2bv 70) (- (ubv_to_int A) (ubv_to_int B)))",
]


def filled(form, width, left, right):
    text = form.replace("TOP", str(width - 1)).replace("MIDDLE", str((width - 1) // 2))
    return text.replace("A", left).replace("B", right)
