"""Validated settings: `model` says what they may be, `loading` reads them."""
