#!/bin/sh
# Hands the patch to the replayer, which applies it as it does the patch tool's, and answers.
box=${0%/*}/..
{
    pwd
    if [ $# -gt 0 ]; then printf '%s\n' "$1"; else cat; fi
} >"$box/patch.new"
rm -f "$box/answer"
mv "$box/patch.new" "$box/patch"
until [ -s "$box/answer" ]; do sleep 0.02; done
cat "$box/answer"
grep -q '^Success' "$box/answer"
