"""Kills a process at work, again and again, and checks what the store holds after each kill."""
