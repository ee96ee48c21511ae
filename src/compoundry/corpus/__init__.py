"""From text to token ids, and counts over them."""
