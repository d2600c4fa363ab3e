"""Many runs, compared: planning them, running them in other processes, storing them, and what they show."""
