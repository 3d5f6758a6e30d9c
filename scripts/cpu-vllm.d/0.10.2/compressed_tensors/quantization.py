"""The names that vLLM imports from here."""

QuantizationArgs = QuantizationStrategy = QuantizationType = object
