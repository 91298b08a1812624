#!/bin/sh
# Tells the replayer what an install would have had to fetch, or after -p which program is missing,
# and lets the command go on.
echo "packages $*" >>"${0%/*}/../lacking"
