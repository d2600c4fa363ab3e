"""Charts as plain descriptions. The window shows them with pyqtgraph, and `figures` writes them with Matplotlib."""
