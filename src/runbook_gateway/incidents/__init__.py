"""The optional record of which steps were followed in an incident."""
