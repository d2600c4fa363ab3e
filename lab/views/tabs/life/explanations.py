"""What the sidebar says of a rule that is given by a table, in place of what it says of Conway's."""

from lab.formats.life.rules import Rule, TableRule

_ANY_TABLE = """This rule is a **table**. Each of its lines gives a cell's state, the states of its neighbours, and the
state that it takes next. The first line that fits decides, and with none the cell stays as it is."""
_BY_NAME = {
    "wireworld": """**Wireworld** has copper, along which electrons run. A head becomes a tail, a tail becomes copper,
and copper becomes a head beside one head or two. Three heads are too many, and that is all that a diode or a gate
needs.""",
    "lifehistory": """**LifeHistory** is Conway's Life with a memory. A dead cell with three live neighbours is born,
and a live cell with two or three survives. A cell that has ever lived stays tinted. You can also draw marks and
walls.""",
    "langtons-ant": """**Langton's ant** turns right on an empty cell and left on a painted one, flips that cell, and
steps forward.""",
}
_TO_TRY = """
Each colour is a state.

**Things to try**

- Pause, zoom in and point at a cell to see what becomes of it.
- Choose a state above the picture, and draw with it.
- Press New, and build something of your own under this rule.
"""


def explanation_of(rule: Rule) -> str:
    """As Markdown. It is empty for a rule that the tab's usual explanation covers."""
    if not isinstance(rule, TableRule):
        return ""
    return _BY_NAME.get(rule.spelling.lower(), _ANY_TABLE) + _TO_TRY
