"""Bytes in, validated and masked documents out. Nothing here touches a disk or Git."""
