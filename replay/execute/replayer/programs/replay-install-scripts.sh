#!/bin/sh
# Tells the replayer if the package in this folder runs scripts of its own when it is installed.
if grep -Eqs '"(pre|post)?install" *:' "$1/package.json"; then
    echo scripts >>"${0%/*}/../lacking"
fi
