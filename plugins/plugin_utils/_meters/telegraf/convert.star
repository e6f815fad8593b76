# Turns what the inputs report into the measurements `power` and `conditions`.
# SOURCES, EXTRACTORS, NODE, OVERFLOW and the meter types' own functions are appended to this script.

load("json.star", "json")
load("logging.star", "log")


LONGEST_HOLD_NS = 3600e9  # a meter that sends only changes is taken to have stopped after this silence
state = {}

def complain(source, text):
    log.error(source["key"] + ": " + text)

def number(value):
    if type(value) == "string":
        value = json.decode(value.strip().lstrip("+"), None)
    return float(value) if type(value) in ("int", "float") else None

def lines(metric):
    return metric.fields["value"].split("\x1f")

def from_fields(metric, source):
    return {name: number(value) for name, value in metric.fields.items()}

def from_matching(metric, source):
    wanted = source["options"]
    if wanted["measurement"] not in (None, metric.name):
        return None
    if [tag for tag, value in wanted["tags"].items() if metric.tags.get(tag) != value]:
        return None
    if not [name for name in source["readings"] if name in metric.fields]:
        return None

    # Were two series let through, their values would alternate as if they were one meter's.
    # A UPS has its status in tags, which come and go.
    series = (metric.name, sorted([tag for tag in metric.tags.items() if tag[0].partition("_")[0] != "status"]))
    if source["key"] not in state:  # the first is held back, as another may follow at once
        state[source["key"]] = series
        return None
    if state[source["key"]] != series:
        state[source["key"]] = "several"
        complain(source, "several series have these fields; choose one with `measurement` and `tags`")
        return None
    return from_fields(metric, source)

def pick(document, path):
    for step in path.split(".") if path else []:
        if type(document) == "dict":
            document = document.get(step)
        elif type(document) == "list" and step.isdigit() and int(step) < len(document):
            document = document[int(step)]
        else:
            return None
    return number(document)

def from_json(metric, source):
    document = json.decode(metric.fields.get("value", ""), None)
    return {path: pick(document, path) for path in source["readings"]}

def point(name, tags, field, value, time):
    result = Metric(name, tags, {field: value})
    result.time = time
    return result

def repeated(metric, source):
    """The last value again, for a meter that sends only changes."""
    time, points = state.get("last " + source["key"], (0, []))
    now = metric.time - int(source["delay_s"] * 1e9)
    return [point("power", tags, source["field"], value, now) for tags, value in points if time < now and now < time + LONGEST_HOLD_NS]

def power(metric, source):
    """An extractor gives the raw readings by name, and under "@" their times if those are not the metric's."""
    if "joulelab_tick" in metric.fields:
        return repeated(metric, source)
    raw = EXTRACTORS[source["extract"]](metric, source)
    if raw == None:
        return None
    missing = [name for name in source["readings"] if raw.get(name) == None]
    if missing and not (source["partial"] and len(missing) < len(source["readings"])):
        complain(source, "its reply has no number for " + ", ".join([repr(name) for name in missing]))
        return None
    points = []
    for channel in source["channels"]:
        if [name for name in channel["readings"] if name in missing]:
            continue
        value = channel["scale"]
        for name in channel["readings"]:
            value *= raw[name]
        if [name for name in channel["readings"] if abs(raw[name]) >= OVERFLOW]:
            value = OVERFLOW  # unscaled, for the analysis to judge
        points.append((channel["tags"], value))
    state["last " + source["key"]] = (metric.time, points)
    return [point("power", tags, source["field"], value, time) for tags, value in points for time in raw.get("@", [metric.time])]

def condition(quantity, source, value, time):
    return point("conditions", {"node": NODE, "quantity": quantity, "source": source}, "value", float(value), time)

def throttled(kind, source, text):
    if kind == "firmware_flags":
        return int(text, 16) & 0xE  # capped, throttled, or at the soft limit; the high bits are history
    if kind == "cooling_state":
        return int(text)
    before = state.get(source, int(text))
    state[source] = int(text)
    return max(int(text) - before, 0)

def conditions(metric):
    if metric.name == "cpu":
        busy = 100.0 - metric.fields["usage_idle"] - metric.fields["usage_iowait"]
        return condition("busy_percent", metric.tags["cpu"], int(busy * 100 + 0.5) / 100.0, metric.time)
    points = []
    for name, text in metric.fields.items():
        kind, _, source = name.partition(" ")
        if not text.lstrip("-").isdigit() and kind != "firmware_flags":
            continue
        if kind == "frequency":
            points.append(condition("frequency_khz", source, int(text), metric.time))
        elif kind == "temperature":
            points.append(condition("temperature_c", source, int(text) / 1000.0, metric.time))
        else:
            points.append(condition("throttled", source, throttled(kind, source, text), metric.time))
    return points

def apply(metric):
    key = metric.tags.get("joulelab_source")
    if key == None:
        return metric
    return conditions(metric) if key == "conditions" else power(metric, SOURCES[key])
