"""Installing a system's objects, and removing them."""
