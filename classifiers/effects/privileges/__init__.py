"""Rights that users, programs and workloads gained."""
