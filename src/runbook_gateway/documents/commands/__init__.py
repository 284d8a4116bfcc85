"""Finding a page's commands, and checking a proposed one against them."""
