#!/bin/sh
# BSD date moves the time with -v-7d and reads seconds with -r. GNU date has -d for both.
PATH=${PATH#*"${0%/*}":}
when= previous=
for word; do
    shift
    case $previous$word in
    -v | -r) previous=$word && continue ;;
    -v[-+]*)
        when="$when $(printf %s "${word#-v}" |
            sed 's/y$/ years/;t;s/m$/ months/;t;s/w$/ weeks/;t;s/d$/ days/;t
                 s/H$/ hours/;t;s/M$/ minutes/;t;s/S$/ seconds/')"
        ;;
    -r*[!0-9]*) set -- "$@" $previous "$word" ;;
    -r*) when=@${word#-r} ;;
    -j) ;;
    *) set -- "$@" "$word" ;;
    esac
    previous=
done
exec date ${when:+-d "$when"} "$@"
