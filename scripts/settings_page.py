"""Writes docs/settings.md from the engines' declarations."""

from pathlib import Path

from lab.engines import descriptors, engine_class
from lab.engines.presets import built_in_presets
from lab.runs.sharing import flag

PAGE = Path(__file__).parents[1] / "docs/settings.md"


def page():
    lines = ["# Settings and presets", "", "Written by `scripts/settings_page.py`. A live setting acts on a running"]
    lines += ["experiment; any other starts a new run. A tab opens on its first preset; commands use the defaults."]
    for name in descriptors():
        engine = engine_class(name)
        lines += ["", f"## `{name}`", "", engine.__doc__, ""]
        lines += ["| Flag | Default | Values | Live | Meaning |", "|---|---|---|---|---|"]
        for setting in engine.settings_type.declared().values():
            values = setting.allowed + (f" ({setting.unit})" if setting.unit else "")
            cells = f"`{flag(setting.name)}`", setting.default_text, values, "yes" if setting.live else "", setting.help
            lines.append(f"| {' | '.join(cells)} |")
        lines += ["", "| `--preset` | Title | |", "|---|---|---|"]
        lines += [f"| `{key}` | {preset.title} | {preset.note} |" for key, preset in built_in_presets(name).items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
