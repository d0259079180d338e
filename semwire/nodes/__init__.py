"""Node classification over the channel: an embedding is sent, and the receiver names its class."""
