"""Small experiments that show one idea of evolution each."""
