"""Controls and helpers that know no experiment."""
