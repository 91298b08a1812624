"""Undo in a PostgreSQL, MySQL or MariaDB database.

`planning` reads the database and has `merging` work out the wanted state. `postgres` and `mysql`
write it, and `states` compares what is there with what is wanted.
"""
