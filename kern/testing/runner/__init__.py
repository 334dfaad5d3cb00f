"""Starting the project's interpreter, and keeping it going whatever the tests do."""
