"""The differences that are allowed. Each rule has the name of its entry in docs/postgresql.md."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from .engines import Answer, Texts


@dataclass(frozen=True)
class Case:
    #: Of the function, the operator or the syntax.
    name: str
    types: tuple[str, ...]
    values: Texts
    volatile: bool = False
    untyped: bool = False
    in_columns: bool = False
    sql: str = ""
    ours: Answer = Answer()
    theirs: Answer = Answer()

    def is_named(self, pattern: str) -> bool:
        return re.fullmatch(pattern, self.name) is not None

    def has_states(self, ours: str, theirs: str) -> bool:
        """Takes patterns, in which success is the empty SQLSTATE."""
        return bool(
            re.fullmatch(ours, self.ours.sqlstate) and re.fullmatch(theirs, self.theirs.sqlstate)
        )

    def has_types(self, ours: str, theirs: str) -> bool:
        return (self.ours.type, self.theirs.type) == (ours, theirs)

    def has_value(self, pattern: str) -> bool:
        return any(re.search(pattern, value) for value in self.values if value is not None)

    def values_agree(self, alike: Callable[[str, str], bool]) -> bool:
        ours, theirs = self.ours.values, self.theirs.values
        return len(ours) == len(theirs) and all(
            a == b or (a is not None and b is not None and alike(a, b))
            for a, b in zip(ours, theirs, strict=True)
        )


Rule = Callable[[Case], object]
RULES: dict[str, Rule] = {}


def rule(test: Rule) -> Rule:
    RULES[test.__name__.replace("_", "-")] = test
    return test


def explain(case: Case) -> str | None:
    """The name of the rule that allows the difference, if any does."""
    return next((name for name, test in RULES.items() if test(case)), None)


def last_place(number: str) -> Decimal:
    return Decimal(10) ** -len(number.partition(".")[2])


def is_a_microsecond_off(ours: str, theirs: str) -> bool:
    (a, _, x), (b, _, y) = ours.rpartition(":"), theirs.rpartition(":")
    return a == b != "" and abs(Decimal(x) - Decimal(y)) <= Decimal("1e-6")


STATISTICS = "avg|stddev.*|var.*|corr|covar_.*|regr_.*"
TYPE_ERRORS = "42883|42725|42804|42846|42P18"

# Types


@rule
def decimal_to_double(case: Case) -> bool:
    def is_close(ours: str, theirs: str) -> bool:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-12, abs_tol=last_place(theirs))

    if not case.is_named(rf"/|\^|sqrt|exp|ln|log|log10|pow|power|{STATISTICS}|precedence"):
        return False
    # An operand's digits beyond a double's can decide whether it is whole, or even.
    if (
        case.is_named(r"\^|pow|power")
        and case.has_value(r"\d{16}")
        and "numeric" in str(case.types)
    ):
        return case.ours.type == "float8" or case.ours.sqlstate == "22003"
    if case.theirs.type == "numeric" and case.ours.sqlstate == "22003":
        return not 1e-300 < abs(float(case.theirs.values[0] or 1)) < 1e300
    return case.has_types("float8", "numeric") and case.values_agree(is_close)


@rule
def one_scale(case: Case) -> bool:
    return (
        case.is_named("round|trunc|to_number|generate_series|cast text|common type|nullif")
        and case.has_types("numeric", "numeric")
        and case.values_agree(lambda a, b: Decimal(a) == Decimal(b))
    )


@rule
def bare_numeric(case: Case) -> bool:
    def is_rounded(ours: str, theirs: str) -> bool:
        return abs(Decimal(ours) - Decimal(theirs)) <= last_place(ours) / 2 <= Decimal("5e-13")

    if not re.search(r"AS numeric\)", case.sql) or case.theirs.type != "numeric":
        return False
    if case.has_value("(?i)nan|inf"):
        return False
    if case.ours.sqlstate == "22003":
        return abs(Decimal(case.theirs.values[0])) >= 10**26
    return case.ours.type == "numeric" and case.values_agree(is_rounded)


@rule
def decimal_digits(case: Case) -> bool:
    if case.ours.sqlstate != "22003" or case.theirs.type != "numeric":
        return False
    scale = max(map(int, re.findall(r"numeric\(\d+,(\d+)\)", str(case.types))), default=0)
    parts = [(each or "").lstrip("-").partition(".") for each in case.theirs.values]
    return any(len(whole) + max(len(fraction), scale) > 38 for whole, _, fraction in parts)


@rule
def decimal_nan(case: Case) -> bool:
    return (
        "AS numeric" in case.sql
        and case.has_value("(?i)nan|inf")
        and case.has_states("22003|22P02", "|22003")
    )


@rule
def one_text_type(case: Case) -> bool:
    same_text = case.ours.type == "text" and case.ours.values == case.theirs.values
    return same_text and case.theirs.type in ("varchar", "regtype", "name")


@rule
def more_types(case: Case) -> bool:
    return case.has_states("|22...|54000", TYPE_ERRORS)


@rule
def which_type_error(case: Case) -> bool:
    return case.has_states(TYPE_ERRORS, TYPE_ERRORS) and (
        case.untyped or case.is_named("common type|precedence")
    )


# Functions


@rule
def last_bits(case: Case) -> bool:
    """The error of a sum is relative to its largest term, and that of a variance to the square."""
    if case.is_named(r"\*|/") and case.has_types("interval", "interval"):
        return case.values_agree(is_a_microsecond_off)
    if not case.is_named(f"sum|date_part|{STATISTICS}") or case.ours.type != case.theirs.type:
        return False
    precision = {"float4": 1e-5, "float8": 1e-12}.get(case.ours.type)
    terms = case.values if precision and case.name != "date_part" else ()
    sizes = [abs(float(each)) for each in terms if each is not None]
    largest = max(filter(math.isfinite, sizes), default=0)
    return precision is not None and case.values_agree(
        lambda a, b: math.isclose(
            float(a), float(b), rel_tol=1e3 * precision, abs_tol=precision * largest
        )
    )


@rule
def huge_statistics(case: Case) -> bool:
    return (
        case.is_named(f"sum|{STATISTICS}")
        and case.has_value("e30[08]$|e38$")
        and case.has_states("|22003", "|22003")
    )


@rule
def inner_overflow(case: Case) -> bool:
    if case.name == "right":
        return case.values[1] == "-2147483648" and case.ours.values == ("",)
    return (
        case.name == "to_char"
        and not case.types[0].startswith("float")
        and case.has_states("", "|22003")
        and re.search("V|RN|rn", case.values[1] or "") is not None
        and abs(float(case.values[0] or 0)) > 2**31 / 100
    )


@rule
def dangling_escape(case: Case) -> bool:
    return case.is_named(r"i?like|!?~~\*?") and case.has_states("22025", "")


@rule
def two_mistakes(case: Case) -> bool:
    if case.is_named("cast|cast text") and case.types == ("text",):
        return case.has_states("22P02", "22003") or case.has_states(
            "22007|22023", "22007|22008|22023"
        )
    return case.is_named("make_timestamptz|precedence") and case.has_states("22...", "22...")


@rule
def ambiguous_date(case: Case) -> bool:
    return case.has_value("03/04/2025") and case.has_states("22007", "")


@rule
def unit_of_null(case: Case) -> bool:
    has_no_fields = None in case.values or case.has_value("infinity")
    return (
        case.is_named("extract|date_part|date_trunc|timezone")
        and has_no_fields
        and case.has_states("0A000|22023", "")
    )


@rule
def lists_of_lists(case: Case) -> bool:
    return (
        case.name == "array_agg"
        and case.types[0].endswith("[]")
        and case.has_states("", "22004|2202E")
    )


@rule
def json_as_text(case: Case) -> bool:
    if case.is_named("->>?|#>>?") and case.types[0] == "jsonb":
        return (
            not case.has_value(r"^[\[{]")
            and case.values[1] in ("0", "-1")
            and case.ours.values == (None,)
        )
    if case.name == "json_strip_nulls":
        return case.has_value(r"\\u") and case.values_agree(
            lambda a, b: json.loads(a) == json.loads(b)
        )
    return (
        case.is_named("<|<=|>|>=")
        and set(case.types) == {"jsonb"}
        and case.has_types("bool", "bool")
    )


@rule
def json_object(case: Case) -> bool:
    return case.name == "json_object"


#: PostgreSQL's overloads and operators that swathe lacks, by name and number of arguments.
MISSING = {
    ("array_fill", 3),
    ("length", 2),
    ("timestamptz", 2),
    *((operator, 2) for operator in "@@ ~<~ ~<=~ ~>=~ ~>~".split()),
}


@rule
def missing_overloads(case: Case) -> bool:
    if case.is_named("rank|dense_rank|percent_rank|cume_dist") and "WITHIN GROUP" in case.sql:
        return case.ours.sqlstate == "0A000"
    if case.is_named("sum|avg|isfinite|overlaps") and "time" in case.types:
        wants_interval = (
            case.name != "overlaps" or case.types[0] != "time" or case.types[2] != "time"
        )
        return wants_interval and case.ours.sqlstate == "42883"
    if case.name == "current_setting" and case.in_columns:
        return case.ours.sqlstate == "0A000"
    return (case.name, len(case.types)) in MISSING and case.ours.sqlstate == "42883"


@rule
def lenient_text(case: Case) -> bool:
    if "AS interval" in case.sql and case.has_value(r"^\W*\.\W*$"):
        return case.has_states("22007", "")
    return (
        case.name == "cast text"
        and case.has_value(r"^ P|\.\d+ s .*ms|ms .*\.\d+ s")
        and case.has_states("", "22007")
    )


@rule
def shorter_floats(case: Case) -> bool:
    def is_shorter(ours: str, theirs: str) -> bool:
        a, b = (re.split(r"(\d\.\d{5,}e\+\d+)", each) for each in (ours, theirs))
        return a[::2] == b[::2] and all(
            x == y
            or (len(x) < len(y) and math.isclose(float(x), float(y), rel_tol=10 ** (7 - len(y))))
            for x, y in zip(a[1::2], b[1::2], strict=True)
        )

    return case.ours.type == case.theirs.type != "" and case.values_agree(is_shorter)


@rule
def infinite_fields(case: Case) -> bool:
    if not case.has_value("infinity"):
        return False
    if case.name == "age":
        return case.has_states("22008", "")
    return case.name == "extract" and case.ours.values == (None,)


@rule
def percentiles(case: Case) -> bool:
    if not case.name.startswith("percentile_"):
        return False
    if case.has_states("", "22003"):
        return case.ours.values == (None,)
    return (
        case.name == "percentile_cont"
        and case.types[1] == "time"
        and case.ours.type.startswith("time")
    )


@rule
def other_sqlstates(case: Case) -> bool:
    if case.name == "convert_to":
        return case.has_states("22021", "22P05")
    return case.is_named("jsonb?_build_object") and case.has_states("22004", "22023")


@rule
def dates_have_no_zone(case: Case) -> bool:
    return (
        case.is_named("date_trunc|generate_series|date_bin")
        and "date" in case.types
        and case.has_types("timestamp", "timestamptz")
    )


@rule
def skipped_work(case: Case) -> bool:
    if case.is_named("i?like|similar") and None in case.values:
        return case.has_states("", "22025")
    may_be_unused = re.search(r"\b(AND|OR|NULL|ISNULL|NOTNULL|IN|ANY|ALL)\b", case.sql)
    return case.name == "precedence" and bool(may_be_unused) and case.has_states("", "22...")


@rule
def untyped_null(case: Case) -> bool:
    refusal = "42601" if case.name.startswith("?") else "42883"
    is_null = case.untyped and None in case.values and case.theirs.values == (None,)
    return is_null and (case.ours.values == (None,) or case.ours.sqlstate == refusal)


@rule
def equal_values(case: Case) -> bool:
    equals = (
        {"0", "-0"},
        {"1 mon", "30 days"},
        {"1 day", "24:00:00"},
        {"00:00:00", "-1 days +24:00:00"},
    )
    return (
        case.is_named("min|max|mode|percentile_disc|least|greatest")
        and case.ours.type == case.theirs.type != ""
        and case.values_agree(lambda a, b: {a, b} in equals)
    )


@rule
def exact_buckets(case: Case) -> bool:
    return (
        case.name == "width_bucket"
        and case.has_types("int4", "int4")
        and case.has_value(r"\d{16}|e15|e30[08]")
        and case.values_agree(lambda a, b: abs(int(a) - int(b)) == 1)
    )
