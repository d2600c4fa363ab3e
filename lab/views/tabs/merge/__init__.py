"""The multiverse and what belongs to it: one universe up close, the gallery, the family tree and evolution."""
