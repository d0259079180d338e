"""The one way that a service is served, and the one way that it is called."""
