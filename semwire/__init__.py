"""Semwire: n-ary facts over a bad link, decoded with a knowledge base as the prior."""
