"""Load tests: a mix of calls to running services, with every answer checked."""
