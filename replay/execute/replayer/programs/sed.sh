#!/bin/sh
# BSD sed takes the backup suffix of -i as a word of its own, and GNU sed does not.
previous=
for word; do
    shift
    case $previous:$word in
    -*[iI]: | -*[iI]:.*[!/])
        if [ -n "$word" ]; then set -- "$@" "-i$word"; fi
        ;;
    *:-I) set -- "$@" -i ;;
    *) set -- "$@" "$word" ;;
    esac
    previous=$word
done
PATH=${PATH#*"${0%/*}":} exec sed "$@"
