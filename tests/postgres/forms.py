"""What gets compared: SQL with holes in it, and the types that go in the holes.

Functions, operators and implicit casts come from the server's catalog, so whatever swathe gains is
compared without being listed here. This file only adds special syntax, and fitting arguments for
functions to which random ones would be nonsense.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from . import texts
from .engines import Postgres, Swathe
from .values import POOLS, SCALAR_TYPES, Draw, arrays, between, one_of, words

REFERENCE = Path(__file__).parents[2] / "docs" / "functions.md"

#: Parameters of these types all take the same element type in one call.
ELEMENTS = {"anyelement", "anycompatible", "anynonarray", "anycompatiblenonarray"}
ARRAYS = {"anyarray", "anycompatiblearray"}
KNOWN_TYPES = {*SCALAR_TYPES, *(f"{name}[]" for name in SCALAR_TYPES), *ELEMENTS, *ARRAYS, "any"}


@dataclass
class Form:
    name: str
    template: str
    parameters: list[str]
    #: "scalar", "rows" for a set-returning function, "aggregate" or "window".
    kind: str = "scalar"
    #: Only the type can be compared.
    volatile: bool = False
    #: Values for some of the parameters, in place of their type's.
    pools: dict[int, Draw] = field(default_factory=dict)
    #: How many times the usual number of cases it gets.
    weight: int = 1
    #: In an aggregate or window function, the parameters that must be the same for all rows.
    fixed: range = range(0)

    @property
    def label(self) -> str:
        return self.template.format(*self.parameters)


SMALL = one_of(between(-2, 5), between(0, 30))
INDEX = between(-1, 4)
_REGEX = {
    0: texts.SEARCHED,
    1: texts.REGEXES,
    "text": texts.REGEX_FLAGS,
    "int4": one_of("1", INDEX),
}
_PATH = {"text": texts.KEYS, "text[]": arrays(texts.KEYS, 0.03), "int4": between(-3, 3)}
_LIKE = {0: texts.SEARCHED, 1: texts.LIKE_PATTERNS, 2: texts.ESCAPES}
_FRACTION = words("0 0.1 0.25 0.5 0.5 0.9 1 1.5")
_SERIES = {
    **dict.fromkeys(("int4", "int8"), between(-6, 9)),
    "numeric": between(-6, 9),
    **dict.fromkeys(
        ("timestamp", "timestamptz"), words("2024-01-31 2024-03-09 2024-03-12 2024-06-01")
    ),
    "interval": one_of("1 mon", "20 days", "-1 mon", "500 hours", "0"),
}

#: By a pattern for the name: pools by position, which apply to text only, or else by type.
ARGUMENTS: dict[str, dict[int | str, Draw]] = {
    "regexp_replace": _REGEX | {2: texts.REPLACEMENTS},
    r"regexp_.*|!?~\*?": _REGEX,
    "substring": {1: texts.REGEXES, 2: texts.ESCAPES, "int4": one_of(SMALL, POOLS["int4"])},
    r"i?like|!?~~\*?": _LIKE,
    "similar": _LIKE | {1: texts.SIMILAR_PATTERNS},
    "repeat|lpad|rpad|factorial|array_fill": {
        "int4": SMALL,
        "int8": SMALL,
        "int4[]": words("{0} {3} {-1}"),
    },
    "round|trunc": {"int4": one_of(between(-3, 5), between(-20, 20))},
    "overlay|split_part|[gs]et_byte|trim_array|subscript": {"int4": one_of(*[INDEX] * 3, SMALL)},
    "[gs]et_bit": {"int4": INDEX, "int8": SMALL},
    "array_(length|lower|upper)|generate_subscripts": {"int4": one_of("1", "1", INDEX)},
    "ntile|lag|lead|nth_value": {"int4": INDEX},
    "percentile_.*": {"float8": _FRACTION, "float8[]": arrays(_FRACTION)},
    "generate_series": _SERIES,
    "format": {0: texts.FORMATS},
    "encode|decode": {0: texts.ENCODED, 1: texts.BYTE_FORMATS},
    "convert_(to|from)": {1: texts.ENCODINGS},
    "normalize": {1: words("NFC NFD NFKC NFKD other")},
    "to_number": {0: texts.NUMBER_TEXTS, 1: texts.NUMBER_PATTERNS},
    "date_(part|trunc)|extract": {0: texts.FIELDS, 2: texts.ZONES},
    "timezone": {"text": texts.ZONES, "interval": one_of("5 hours", "-03:30", "0", "1 day")},
    "make_(date|time.*)": {
        "int4": one_of(*[between(1, 12)] * 5, between(-1, 61), between(1900, 2100)),
        "float8": words("0 1.5 59.999999 60 -1"),
        "text": texts.ZONES,
    },
    "make_interval": {"int4": between(-20, 70), "float8": words("0 1.5 -3600.25 1e9")},
    r"jsonb?_.*|#?->>?|#>>?|#-|\?[|&]?": _PATH,
    "current_setting": {0: words("timezone TimeZone nonsense")},
}
HEAVY = re.compile(
    r"regexp_.*|~|substring|similar|to_(char|number|date|timestamp)|format|cast text"
)

_ANY = "anyelement"
_FIELDS = "century year quarter month week day dow doy hour second milliseconds epoch".split()
#: Special syntax: a name for it, the SQL, and lists of parameters.
SYNTAX: list[tuple[str, str, list[str]]] = [
    ("coalesce", "coalesce({0}, {1}, {2})", [f"{_ANY} {_ANY} {_ANY}"]),
    ("nullif", "nullif({0}, {1})", [f"{_ANY} {_ANY}", "int4 numeric", "int2 int8"]),
    ("case", "CASE WHEN {0} THEN {1} ELSE {2} END", [f"bool {_ANY} {_ANY}"]),
    ("case", "CASE {0} WHEN {1} THEN 1 WHEN {2} THEN 2 END", [f"{_ANY} {_ANY} {_ANY}"]),
    *(
        (name, name + "({0}, {1}, {2})", [f"{_ANY} {_ANY} {_ANY}"])
        for name in ("least", "greatest")
    ),
    ("between", "{0} BETWEEN {1} AND {2}", [f"{_ANY} {_ANY} {_ANY}", "int4 numeric float8"]),
    ("between", "{0} NOT BETWEEN SYMMETRIC {1} AND {2}", [f"{_ANY} {_ANY} {_ANY}"]),
    ("in", "{0} IN ({1}, {2})", [f"{_ANY} {_ANY} {_ANY}", "int2 numeric int8"]),
    ("in", "{0} NOT IN ({1}, {2})", [f"{_ANY} {_ANY} {_ANY}"]),
    ("is", "{0} IS DISTINCT FROM {1}", [f"{_ANY} {_ANY}"]),
    ("is", "{0} IS NULL", ["any", "anyarray"]),
    *(("is", "{0} IS " + test, ["bool"]) for test in ("TRUE", "NOT FALSE", "UNKNOWN")),
    ("logic", "{0} AND {1} OR NOT {2}", ["bool bool bool"]),
    *(
        ("row", f"({{0}}, {{1}}) {op} ({{2}}, {{3}})", ["bool int2 bool int2"])
        for op in ("=", "<", ">=")
    ),
    ("row", "ROW({0}, {1})", ["any any"]),
    ("row_to_json", "row_to_json(ROW({0}, {1}))", ["any any"]),
    *(
        (
            name,
            f"(SELECT array_agg((key, value) ORDER BY key, value::text) FROM {name}({{0}}))::text",
            [name.split("_")[0]],
        )
        for name in ("json_each", "json_each_text", "jsonb_each", "jsonb_each_text")
    ),
    ("array", "ARRAY[{0}, {1}]", [f"{_ANY} {_ANY}"]),
    ("any", "{0} = ANY ({1})", [f"{_ANY} anyarray"]),
    ("any", "{0} < ALL ({1})", [f"{_ANY} anyarray"]),
    ("subscript", "({0})[{1}]", ["anyarray int4"]),
    ("subscript", "({0})[{1}:{2}]", ["anyarray int4 int4"]),
    ("subscript", "({0})[{1}:]", ["anyarray int4"]),
    ("like", "{0} LIKE {1} ESCAPE {2}", ["text text text"]),
    ("ilike", "{0} NOT ILIKE {1} ESCAPE {2}", ["text text text"]),
    ("similar", "{0} SIMILAR TO {1}", ["text text"]),
    ("similar", "{0} NOT SIMILAR TO {1} ESCAPE {2}", ["text text text"]),
    ("similar", "substring({0} SIMILAR {1} ESCAPE {2})", ["text text text"]),
    ("substring", "substring({0} FROM {1} FOR {2})", ["text int4 int4", "bytea int4 int4"]),
    ("substring", "substring({0} FROM {1})", ["text int4", "text text"]),
    ("position", "position({0} IN {1})", ["text text", "bytea bytea"]),
    ("overlay", "overlay({0} PLACING {1} FROM {2} FOR {3})", ["text text int4 int4"]),
    *(
        ("trim", f"trim({end} {{0}} FROM {{1}})", ["text text"])
        for end in ("BOTH", "LEADING", "TRAILING")
    ),
    ("timezone", "{0} AT TIME ZONE {1}", ["timestamp text", "timestamptz text", "date text"]),
    (
        "overlaps",
        "({0}, {1}) OVERLAPS ({2}, {3})",
        ["date date date date", "timestamp interval timestamp interval"],
    ),
    *(
        (
            "extract",
            f"extract({name} FROM {{0}})",
            ["date", "time", "timestamp", "timestamptz", "interval"],
        )
        for name in _FIELDS
    ),
]

#: These have special syntax, which SYNTAX covers, and cannot be called as the catalog has them.
ONLY_SYNTAX = {"extract", "position", "normalize", "like"}
CAST_TARGETS = [
    *(name for name in POOLS if name != "numeric"),
    *"numeric varchar(3) timestamp(0) time(1) timestamptz(3) int4[] text[] float8[]".split(),
]

FUNCTIONS = """
    SELECT proname, proargtypes::oid[], prorettype, provariadic, pronargdefaults, prokind::text,
        proretset, provolatile::text, coalesce(aggkind::text, 'n'), coalesce(aggnumdirectargs, 0)
    FROM pg_proc LEFT JOIN pg_aggregate ON aggfnoid = oid
    WHERE pronamespace = 'pg_catalog'::regnamespace AND proname !~ '^(pg_(?!typeof)|lo_|binary_up)'
        AND proname NOT IN ('numeric', 'time', 'timestamp', 'interval')  -- These parse as types.
    ORDER BY proname, oid"""
OPERATORS = "SELECT oprname, oprleft, oprright, oprresult FROM pg_operator ORDER BY oprname, oid"
IMPLICIT_CASTS = "SELECT castsource, casttarget FROM pg_cast WHERE castcontext = 'i' ORDER BY oid"


def holes(positions: range) -> str:
    return ", ".join(f"{{{i}}}" for i in positions)


def with_arguments(form: Form) -> Form:
    """Gives the form the pools and weight that go with its name."""
    hints = next((v for k, v in ARGUMENTS.items() if re.fullmatch(k, form.name)), {})
    if form.name == "to_char":
        is_number = (
            form.parameters[0][:3] in ("int", "num", "flo") and form.parameters[0] != "interval"
        )
        hints = {1: texts.NUMBER_PATTERNS if is_number else texts.MOMENT_PATTERNS}
    if form.name == "substring" and form.parameters == ["text"] * 3:
        hints = _LIKE | {1: texts.SIMILAR_PATTERNS}
    for i, parameter in enumerate(form.parameters):
        if pool := (hints.get(i) if parameter == "text" else None) or hints.get(parameter):
            form.pools.setdefault(i, pool)
    if HEAVY.fullmatch(form.name):
        form.weight = 6
    return form


class Catalog:
    """The forms that both engines should have."""

    def __init__(self, postgres: Postgres, swathe: Swathe) -> None:
        self.postgres, self.swathe = postgres, swathe
        #: For each type, the others that PostgreSQL casts to it without being asked.
        self.narrower: dict[str, list[str]] = defaultdict(list)
        for source, target in self.rows(IMPLICIT_CASTS):
            source, target = self.type_name(source), self.type_name(target)
            if source != target and source in SCALAR_TYPES:
                self.narrower[target].append(source)

        functions = [form for row in self.rows(FUNCTIONS) for form in self.function_forms(*row)]
        documented = set(re.findall(r"`(\w+)`", "".join(self.reference_names())))
        #: The functions that PostgreSQL has too, whether or not the reference lists them.
        self.shared_names = {row[0] for row in self.rows(FUNCTIONS)} & documented
        self.shared_names |= {form.name for form in functions if self.resolves(form)}
        self.functions = [f for f in functions if f.name in self.shared_names - ONLY_SYNTAX]

    def rows(self, query: str) -> list[tuple]:
        return self.postgres.connection.execute(query).fetchall()

    def type_name(self, oid: int) -> str:
        return {"name": "text"}.get(self.postgres.types[oid], self.postgres.types[oid])

    @staticmethod
    def reference_names() -> Iterator[str]:
        return (line.split(" | ")[0] for line in REFERENCE.open() if line.startswith("| `"))

    def resolves(self, form: Form) -> bool:
        types = [
            "int4[]" if each in ARRAYS else "int4" if each.startswith("any") else each
            for each in form.parameters
        ]
        call = form.template.format(*(f"NULL::{each}" for each in types))
        return not self.swathe.ask(f"SELECT {call} FROM (VALUES (1)) t(id)").sqlstate

    def function_forms(
        self,
        name: str,
        oids: list[int],
        result: int,
        variadic: int,
        defaults: int,
        kind: str,
        returns_set: bool,
        volatility: str,
        aggregate_kind: str,
        direct: int,
    ) -> Iterator[Form]:
        types = [self.type_name(oid) for oid in oids]
        if not {*types, self.type_name(result)} <= KNOWN_TYPES | {"regtype"} or "regtype" in types:
            return
        lists = [types[:count] for count in range(len(types) - defaults, len(types) + 1)]
        if aggregate_kind == "h":
            lists = [[_ANY, _ANY]]
        elif variadic:
            lists = [types[:-1] + [self.type_name(variadic)] * count for count in (1, 2, 4)]
        for parameters in lists:
            form = Form(name, f"{name}({holes(range(len(parameters)))})", parameters)
            form.volatile = volatility == "v" or (volatility == "s" and not parameters)
            if kind == "a":
                yield from aggregate_forms(form, direct if aggregate_kind != "n" else None)
                continue
            if kind == "w":
                form.template += " OVER (ORDER BY id)"
                form.kind, form.fixed = "window", range(name != "ntile", len(parameters))
            elif returns_set:
                form.kind = "rows"
            yield form

    def operator_forms(self) -> Iterator[Form]:
        for name, left, right, result in self.rows(OPERATORS):
            parameters = [self.postgres.types[oid] for oid in (left, right) if oid]
            if {*parameters, self.type_name(result)} <= KNOWN_TYPES:
                yield Form(name, f"{{0}} {name} {{1}}" if left else f"{name} {{0}}", parameters)

    def forms(self) -> Iterator[Form]:
        special = (
            Form(name, template, parameters.split(), weight=1 + 3 * ("any" in parameters))
            for name, template, lists in SYNTAX
            for parameters in lists
        )
        for group in (self.functions, self.operator_forms(), special, other_forms(), cast_forms()):
            yield from map(with_arguments, group)


def aggregate_forms(call: Form, direct: int | None) -> Iterator[Form]:
    """`direct` counts the arguments before WITHIN GROUP, if the aggregate takes that."""
    name, every = call.name, range(len(call.parameters))
    arguments = holes(every) or "*"
    if direct is not None:
        for order in ("", " DESC"):
            keys = holes(every[direct:]) + order
            template = f"{name}({holes(every[:direct])}) WITHIN GROUP (ORDER BY {keys})"
            yield Form(name, template, call.parameters, "aggregate", fixed=every[:direct])
        return
    templates = {
        f"{name}({arguments}{' ORDER BY id DESC' * bool(every)})": "aggregate",
        f"{name}({arguments}) FILTER (WHERE id <> 1)": "aggregate",
        f"{name}({arguments}) OVER (ORDER BY id ROWS 2 PRECEDING)": "window",
    }
    if len(every) == 1:
        templates[f"{name}(DISTINCT {arguments} ORDER BY {arguments})"] = "aggregate"
    for template, kind in templates.items():
        yield Form(name, template, call.parameters, kind)


def other_forms() -> Iterator[Form]:
    for name in ("to_date", "to_timestamp"):
        for pattern, text in texts.WRITTEN_MOMENTS:
            yield Form(name, f"{name}({{0}}, '{pattern}')", ["text"], pools={0: text})
    for width in ("%*s|", "%-*s|", "%2$*1$L|%s"):
        yield Form(
            "format", f"format('{width}', {{0}}, {{1}})", ["int4", "any"], pools={0: between(-9, 9)}
        )
    accented = one_of(POOLS["text"], "e\u0301", "ﬁ²", "Å")
    yield Form("normalize", "normalize({0})", ["text"], pools={0: accented})
    for form in ("NFD", "NFKC"):
        yield Form("normalize", f"normalize({{0}}, {form})", ["text"], pools={0: accented})
    for i, left in enumerate(SCALAR_TYPES):
        for right in SCALAR_TYPES[:i]:
            yield Form("common type", "coalesce({0}, {1})", [left, right], weight=0)


def cast_forms() -> Iterator[Form]:
    for target in CAST_TARGETS:
        for source in [*SCALAR_TYPES, "int4[]", "text[]"]:
            yield Form("cast", f"CAST({{0}} AS {target})", [source])
        if text := texts.CAST_TEXTS.get(target.split("(")[0]):
            yield Form("cast text", f"CAST({{0}} AS {target})", ["text"], pools={0: text})
