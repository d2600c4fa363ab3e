"""The Training tab: networks, landscapes and lessons."""
