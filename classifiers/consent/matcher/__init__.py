"""How closely one statement reaches one effect.

`grants` and `bans` ask a module for each kind of subject: `files`, `content` and `values`,
`access`, `disclosure`, and `things` for the rest.
"""
