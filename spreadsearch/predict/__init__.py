"""Next-bit prediction and shift-register recovery."""
