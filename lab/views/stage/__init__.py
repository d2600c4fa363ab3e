"""What every experiment's tab has: the canvas, its controller, the plot, the sidebar and the transport."""
