"""What a bit pipe would spend on the same facts, over the same channel."""
