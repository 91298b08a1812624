#!/bin/sh
# Where there is no zsh: bash, set to treat `**`, echo's escapes and empty patterns as zsh does.
while [ "${1#-}" != "$1" ] && [ "${1%c}" = "$1" ]; do shift; done
prelude='setopt() { :; }; unsetopt() { :; }; print() { [ "$1" = -r ] && shift; echo "$@"; }; '
command -v bash >/dev/null || exec sh -c "$prelude$2"
if [ "${1#-}" = "$1" ]; then exec bash -O globstar -O xpg_echo "$@"; fi
script=$2
shift 2
exec bash -O globstar -O xpg_echo -O extglob -O failglob -O lastpipe -c "$prelude$script" "$@"
