"""Trading rules, tested on days that they have not seen."""
