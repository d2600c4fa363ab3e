"""Pictures and charts, shown by pyqtgraph."""
