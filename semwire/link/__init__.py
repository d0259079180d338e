"""Both ends of the link protocol, and the code that they speak. Nothing here does I/O."""
