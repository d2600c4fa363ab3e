"""The Santa Fe ant."""
