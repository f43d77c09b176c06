"""Writes captures for Wireshark, and reads vehicles from captures of CAMs."""
