"""The user's own universes."""

import re

from lab.engines.breeding.gallery import Gallery
from lab.engines.merge.families import FAMILIES
from lab.engines.merge.rules import read_rule, rule_text

_RULE = re.compile(
    rf"(?i:{'|'.join(FAMILIES)})\[[^\]]*\]?"
    r"|\[(?:[^\[\],]*,){2}[^\]]*\]?|(?:-?[\d.]{3,}, *){5}.*|\b\w{3,5}(?:[-\u2013]\w{0,5}\b){5,}|\b[0-9a-fA-F]{24,}\b"
    r"|\b(?:[0-9a-fA-F]{4}-){2}\S*"
)
UNIVERSES = Gallery("gallery", "rule", read_rule, rule_text, _RULE)
