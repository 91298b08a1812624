"""The program that the clients' hooks start. Users' settings hold its path, so it stays here."""
