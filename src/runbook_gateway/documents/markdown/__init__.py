"""The structure of a page, in every dialect. Only this package sees the parser's tokens."""
