"""One module for each command. Each imports the library inside its function, to start quickly."""
