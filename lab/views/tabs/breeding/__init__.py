"""What the views for breeding by hand share: picking, pinning and the family tree."""
