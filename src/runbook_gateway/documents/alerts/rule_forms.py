"""The ways to write one alert rule: Prometheus's, that of its API, and Grafana's."""

from typing import Any, NamedTuple

from runbook_gateway.plain_yaml import Mapping

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_COMPARISONS = {"gt": ">", "lt": "<", "gte": ">=", "lte": "<=", "eq": "==", "ne": "!="}


class RuleDefinition(NamedTuple):
    name: str
    expression: str
    # Empty if it fires at once.
    pending_for: str
    line: int


def definition_in(rule: Mapping) -> RuleDefinition | None:
    fields = texts(rule)
    if fields.get("alert"):
        return RuleDefinition(fields["alert"], fields.get("expr", ""), fields.get("for", ""), rule.lines["alert"])
    if fields.get("type") == "alerting" and fields.get("name"):
        pending_for = _duration(fields.get("duration", ""))
        return RuleDefinition(fields["name"], fields.get("query", ""), pending_for, rule.lines["name"])
    # Grafana's own API nests what its provisioning files do not.
    grafana = rule.get("grafana_alert", rule)
    title = texts(grafana).get("title")
    if title and not grafana.get("record") and grafana.keys() & {"data", "condition", "uid", "annotations"}:
        return RuleDefinition(title, _grafana_expression(grafana), fields.get("for", ""), grafana.lines["title"])
    return None


def texts(value: Any) -> dict[str, str]:
    """Those entries of a mapping that are text."""
    if not isinstance(value, dict):
        return {}
    return {key: text.strip() for key, text in value.items() if isinstance(text, str)}


def _mappings(value: Any) -> list[Mapping]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, Mapping)]


def _duration(seconds: str) -> str:
    """As a rule file would say it: 900 is 15m."""
    if not seconds.isdecimal() or len(seconds) > 12 or int(seconds) == 0:
        return ""
    unit = next(unit for unit, length in _SECONDS.items() if int(seconds) % length == 0)
    return f"{int(seconds) // _SECONDS[unit]}{unit}"


def _grafana_expression(rule: Mapping) -> str:
    """A line for each step, since the threshold is a step of its own: `A: up`, `B: last(A)`, `C: B < 1`."""
    steps = {}
    for query in _mappings(rule.get("data")):
        model = query.get("model")
        if isinstance(model, Mapping):
            steps[texts(query).get("refId", "")] = _grafana_step(model)
    if len(steps) == 1:
        return "".join(steps.values())
    return "\n".join(f"{name}: {step}" for name, step in steps.items())


def _grafana_step(model: Mapping) -> str:
    fields = texts(model)
    subject = fields.get("expression", "")
    conditions = _mappings(model.get("conditions"))
    match fields.get("type"):
        case "reduce":
            return f"{fields.get('reducer', '')}({subject})"
        case "threshold":
            return " ".join(f"{subject} {_comparison(condition)}" for condition in conditions)
        case "classic_conditions":
            return ", ".join(_classic_condition(condition) for condition in conditions)
    for key in ("expr", "expression", "rawSql", "query", "target", "metricName"):
        if fields.get(key):
            return fields[key]
    return ""


def _classic_condition(condition: Mapping) -> str:
    reducer = texts(condition.get("reducer")).get("type", "")
    query = _parameters(condition.get("query"))[:1]
    return f"{reducer}({''.join(query)}) {_comparison(condition)}"


def _comparison(condition: Mapping) -> str:
    evaluator = condition.get("evaluator")
    kind = texts(evaluator).get("type", "")
    limits = _parameters(evaluator)
    if kind in _COMPARISONS:
        return " ".join([_COMPARISONS[kind], *limits[:1]])
    return " ".join([kind, *limits])


def _parameters(holder: Any) -> list[str]:
    parameters = holder.get("params") if isinstance(holder, dict) else None
    if not isinstance(parameters, list):
        return []
    return [parameter for parameter in parameters if isinstance(parameter, str)]
