"""Remappings, awareness and plans. Nothing here is loaded until a program is analysed."""
