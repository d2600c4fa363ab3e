"""The windows, their menus, and opening files."""
