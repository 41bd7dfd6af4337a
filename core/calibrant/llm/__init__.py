"""Calls to models: the only place with litellm and instructor. Importing this package loads neither."""
