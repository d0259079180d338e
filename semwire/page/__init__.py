"""The live page: static files, and the few calls that they make through the serving service."""
