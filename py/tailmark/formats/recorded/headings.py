"""What a column's heading says: its name, its unit, and the kind of thing under it."""

import re
from dataclasses import dataclass

from tailmark.formats.recorded.cells import unit_named
from tailmark.formats.recorded.recording import short_name

UNNAMED = "latency"
# A whole request's time, beside its stages.
TOTALS = ("request", "total", "end to end", "e2e", "overall")
# A duration, of nothing in particular.
GENERIC = ("latency", "duration", "dur", "elapsed", "response", "rtt", "time", "value")
STAGE_NAMES = ("stage", "stage name", "step", "step name", "phase")
MAYBE_STAGE_NAMES = ("name", "operation", "op", "span", "span name", "event", "component", "task")
# Best first.
REQUEST_NAMES = (
    *("request id", "requestid", "request", "req id", "req", "request no", "request number"),
    *(
        "trace id",
        "trial",
        "iteration",
        "iter",
        "frame",
        "frame id",
        "sample",
        "run",
        "run id",
        "id",
    ),
)
LABELS = {
    **{name: name for name in ("model", "backend", "provider", "plan", "workload", "release")},
    **{name: name for name in ("variant", "threads", "shape", "cache", "cold", "warm", "warmup")},
    **{"model name": "model", "model id": "model", "batch size": "batch"},
}
_TIMESTAMP = re.compile(
    r"(.* )?(time ?stamp|ts|date|datetime|unix|utc)( .*)?|.* at|epoch|t[01]"
    r"|(?!(cold|warm) ?start|end to end|front end|back end)"
    r"(.* )?(start|started|begin|end|ended|finish|finished|arrival|created|offset)( ?time)?"
)
_NO_DURATION = re.compile(
    r"(.* )?(id|uuid|index|idx|no|nr|num|number|seq|count|size|bytes|[kmg]i?b|tokens|length|code"
    r"|status|pct|percent|rate|fps|hz|score|version|pid|tid|year)"
    r"|(n|num) .*|unnamed.*|[inx]?|row|line|batch|step"
)
_SETTING = re.compile(r"(.* )?(deadline|budget|timeout|slo|threshold|limit)")
_BRACKETED = re.compile(r"(.*?)[(\[{]\s*(?:in\s+)?([^\W\d]+)\.?\s*[)\]}](.*)")
_LAST_WORD = re.compile(r"(?:(.*?)(?:[\s_]in)?([\s_.,/:-]+))?([^\W\d_]+)\.?")
_CAMEL = re.compile(r"(.*[a-z0-9])(?:In)?([A-Z][A-Za-z]*)")
_RUN_TOGETHER = re.compile(r"(.*(?:latency|duration|time|total|elapsed|stamp))([mun]s)", re.I)
_RATE = re.compile(r".*([\s_]per[\s_]\w+|[a-z]Per[A-Z]\w*|(s|req|[kmg]?b)/(s|sec)[)\]]?)")


@dataclass(slots=True, frozen=True)
class Heading:
    text: str
    name: str  # lower case, without the unit
    unit: str | None

    @property
    def words(self) -> str:
        return words_of(self.name)

    @property
    def is_timestamp(self) -> bool:
        return bool(_TIMESTAMP.fullmatch(self.words))

    @property
    def is_no_duration(self) -> bool:
        """An id, a count, a rate or a limit."""
        if self.unit:
            return bool(_SETTING.fullmatch(self.words))
        named = _NO_DURATION.fullmatch(self.words) or _SETTING.fullmatch(self.words)
        return bool(named or self.words in REQUEST_NAMES or _RATE.fullmatch(self.text))

    @property
    def names_a_duration(self) -> bool:
        return gist(self.name) in (*TOTALS, *GENERIC) or self.words.endswith(GENERIC[:2])

    @property
    def is_known(self) -> bool:
        known = (*STAGE_NAMES, *REQUEST_NAMES, *LABELS)
        return bool(self.unit) or self.names_a_duration or self.words in known


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def gist(name: str) -> str:
    """'total_time' and 'Total latency' are both 'total'."""
    return re.sub(r"(?<=\w) ?(time|latency|duration)$", "", words_of(name))


def read_heading(text: str) -> Heading:
    text = short_name(text)
    name, unit = _without_unit(text.removeprefix("# "))
    name = " ".join(name.lower().split()).strip(" _.,:-")
    return Heading(text, name or (UNNAMED if unit else ""), unit)


def _without_unit(text: str) -> tuple[str, str | None]:
    if _RATE.fullmatch(text):
        return text, None
    if (found := _BRACKETED.fullmatch(text)) and (unit := unit_named(found[2])):
        return f"{found[1]} {found[3]}", unit
    for pattern in (_LAST_WORD, _CAMEL, _RUN_TOGETHER):
        if found := pattern.fullmatch(text):
            name, word = found[1] or "", found[pattern.groups]
            # latency_min is a minimum.
            if word.lower() != "min" and (unit := unit_named(word)):
                return name, unit
    return text, None
