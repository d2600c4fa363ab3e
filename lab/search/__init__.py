"""Optimisers that know no problem: they propose vectors and are told their scores."""
