#!/bin/sh
# The macOS form of md5sum.
quiet=
if [ "$1" = -q ]; then quiet=1 && shift; fi
if [ $# -eq 0 ]; then md5sum | cut -d' ' -f1; fi
for file; do
    sum=$(md5sum <"$file") || exit
    if [ -n "$quiet" ]; then echo "${sum%% *}"; else echo "MD5 ($file) = ${sum%% *}"; fi
done
