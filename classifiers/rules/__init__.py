"""Each cause has its rules in a module, and their examples in a TOML file of the same name."""
