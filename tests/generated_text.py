"""Text for property tests."""

from hypothesis import strategies as st


def texts(*pieces, size=8):
    """Text made mostly of pieces that mean something to the parser."""
    return st.lists(st.sampled_from(pieces) | st.sampled_from(pieces) | st.text(max_size=3), max_size=size).map("".join)
