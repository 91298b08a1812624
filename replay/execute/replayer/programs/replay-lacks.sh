#!/bin/sh
# Tells the replayer what an install would have had to fetch, and lets the command go on.
echo "packages $*" >>"${0%/*}/../lacking"
