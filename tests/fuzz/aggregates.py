"""Random aggregate calls whose results do not depend on the order of the rows."""

import random
from typing import NamedTuple

from .expressions import Expressions
from .text import Sql, sql

# Fields are as in expressions.FORMS. What comes before a bar goes around the call, which is the @.
# Floats are summed only where that is exact.
QUARTERS = "CAST({int} % 1000 AS DOUBLE PRECISION) / 4"
FORMS = {
    "int": [
        *["count({any})", "count(DISTINCT {any})", "count(*)"] * 2,
        *["CAST(@ AS BIGINT)|sum({int})"] * 3,
        "CAST(@ AS BIGINT)|sum(DISTINCT {int})",
        "count_if({bool})",
        "approx_count_distinct({any})",
        "regr_count({int}, {decimal})",
        *(f"bit_{op}({{int}})" for op in ("and", "or", "xor")),
        "bit_xor(DISTINCT {int})",
        "cardinality(@)|array_agg({any})",
        "length(@)|string_agg({text}, ',')",
    ],
    "decimal": ["sum({decimal})", "sum({decimal})", "sum(DISTINCT {decimal})"],
    "float": [
        "avg({int})",
        "avg(DISTINCT {int})",
        f"sum({QUARTERS})",
        f"sum(DISTINCT {QUARTERS})",
        "median({int})",
        "quantile_cont({decimal}, 0.25)",
        "(@)[2]|quantile_cont({int}, [0.5, 0.75])",
        "round(@, 3)|var_pop({int} % 16)",
        "round(@, 3)|stddev(CAST({int} % 16 AS DOUBLE PRECISION))",
    ],
    "bool": ["bool_and({bool})", "bool_or({bool})"],
    "text": ["CAST(@ AS TEXT)|max([{int}, {int}])", "CAST(@ AS TEXT)|min(ROW({text}, {int}))"],
}
ANY_KIND_FORMS = [
    *["min({same})", "max({same})"] * 2,
    "mode({same})",
    "quantile_disc({same}, 0.3)",
    "arg_max({same1}, {same1})",
]
# Only without OVER.
ORDERED_FORMS = {
    "text": [
        "string_agg({text1}, '-' ORDER BY {any} DESC, {text1})",
        "string_agg(DISTINCT {text1}, '-' ORDER BY {text1})",
        "CAST(@ AS TEXT)|array_agg({int1} ORDER BY {int1} NULLS FIRST)",
    ],
    "int": ["percentile_disc(0.6) WITHIN GROUP (ORDER BY {int} DESC)"],
    "float": ["percentile_cont(0.75) WITHIN GROUP (ORDER BY {int} % 1000)"],
}


class Call(NamedTuple):
    text: Sql
    """Of a kind that nothing simpler has, since only a call can stand before OVER."""
    kind: str
    around: str = "{}"

    def finished(self, over: Sql | None = None) -> Sql:
        text = sql("call", "{} OVER ({})", self.text, over) if over else self.text
        return sql(self.kind, self.around, text)


def aggregate_call(rng: random.Random, columns: list[Sql], kind: str, windowed: bool) -> Call:
    forms = FORMS.get(kind, []) + ANY_KIND_FORMS + ([] if windowed else ORDERED_FORMS.get(kind, []))
    around, _, form = rng.choice(forms).rpartition("|")
    maker = Expressions(rng, columns)
    text = maker.fill(form, kind, rng.choice([1, 1, 2, 3]))
    text = sql("call", text.template, *text.parts)
    if rng.random() < 0.3:
        text = sql(
            "call", "{}{}", text, sql("optional", " FILTER (WHERE {})", maker.conjunction(1))
        )
    return Call(text, kind, around.replace("@", "{}") or "{}")
