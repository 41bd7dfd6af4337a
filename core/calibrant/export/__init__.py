"""A project as plain files, and a judge as one source file."""
