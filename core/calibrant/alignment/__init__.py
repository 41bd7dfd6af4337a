"""Builds a judge from people's labels, and proves on sealed rows what it gains."""
