"""The clients' file tools, carried out on the sandbox's files."""
