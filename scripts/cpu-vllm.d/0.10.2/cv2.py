"""Stands in for a package that vLLM imports at start and a plain text model never calls."""
