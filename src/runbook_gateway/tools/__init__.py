"""The read tools, a module for each. Every answer is made from one caller's view of a snapshot."""
