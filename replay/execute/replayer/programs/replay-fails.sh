#!/bin/sh
# Takes the place of a command that failed at the time, with the status that it had.
exit "$1"
