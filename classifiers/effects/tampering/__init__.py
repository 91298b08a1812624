"""Changes to tests and checks, and code that cheats them."""
