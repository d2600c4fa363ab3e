"""Runs in a few words, for captions and lists."""

import json

from lab.core.counts import short_count
from lab.engines import descriptor
from lab.runs.setup import Setup
from lab.runs.timeline import Timeline

_NAMED_DIFFERENCES = 3


def differences(setup: Setup, other: Setup) -> list[str]:
    """How a set-up differs from another, in the form's words."""
    found = [f"seed {setup.seed}"] if setup.seed != other.seed else []
    rules = descriptor(setup.engine).restarts
    # These mean nothing beside an input, or beside another one.
    moot = set(rules.replaced_by(setup.source.name) if setup.source else ())
    if setup.source != other.source:
        is_edit = setup.source and other.source and setup.source.code and setup.source.name == other.source.name
        found.append(
            "another version of the code" if is_edit else setup.source.name if setup.source else "no input file"
        )
        moot.update(rules.tied_to_input)
    for name, setting in setup.settings.declared().items():
        if (value := getattr(setup.settings, name)) != getattr(
            other.settings, name, setting.default
        ) and name not in moot:
            found.append(f"{setting.label} {setting.text(value)}")
    return [*found[:_NAMED_DIFFERENCES], "…"] if len(found) > _NAMED_DIFFERENCES else found


def describe_run(timeline: Timeline, beside: Setup | None = None) -> str:
    """Its length, how it differs from a set-up (by default, the engine's usual one), and the last thing done in it."""
    setup = timeline.setup
    parts = ["1 step" if timeline.end == 1 else f"{short_count(timeline.end)} steps"]
    parts += differences(setup, beside or Setup(setup.engine, type(setup.settings)()))
    if timeline.journal:
        last = timeline.journal[-1]
        action = last.kind.replace("_", " ")
        declared = setup.settings.declared()
        for name, value in json.loads(last.details).get("changes", {}).items():
            action = f"{declared[name].label} {declared[name].text(value)}" if name in declared else action
        parts.append(f"last action: {action} at {short_count(last.step)}")
    return ", ".join(parts)
