"""Two pictures to evolve: a tag cloud and a mosaic."""
