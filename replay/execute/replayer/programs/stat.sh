#!/bin/sh
# BSD stat takes its format after -f, and has other letters for the fields.
PATH=${PATH#*"${0%/*}":}
case $1 in
-f) format=$2 && shift 2 ;;
-f%*) format=${1#-f} && shift ;;
*) exec stat "$@" ;;
esac
exec stat -c "$(printf %s "$format" | sed '
    s/%N/%n/g; s/%z/%s/g; s/%A/%a/g; s/%O\{0,1\}Lp/%a/g; s/%Sp/%A/g; s/%m/%Y/g; s/%Sm/%y/g
    s/%B/%W/g; s/%Su/%U/g; s/%Sg/%G/g; s/%l/%h/g; s/%HT/%F/g')" "$@"
