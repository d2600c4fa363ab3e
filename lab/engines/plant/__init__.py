"""The plant box: a seed that grows under 16 genes, and two ways to find good ones."""
