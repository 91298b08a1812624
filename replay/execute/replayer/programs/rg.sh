#!/bin/sh
# The common forms of ripgrep, which some clients bring along, by way of grep and git.
# Options that it does not know are refused, so that the step diverges instead of doing other harm.
set -f
syntax=-P flags= globs= pattern= has_pattern= lists= previous= everything= hidden= paths=0
for word; do
    shift
    case $previous$word in
    -[egtABCm] | --glob | --type | --regexp) previous=$word && continue ;;
    -e* | --regexp*) pattern=${pattern:+$pattern|}$word has_pattern=1 ;;
    -g* | --glob*) word=${word#--glob=} && globs="$globs ${word#-g}" ;;
    -t* | --type*) word=${word#--type=} && globs="$globs *.${word#-t}" ;;
    -[ABCm]*) flags="$flags $previous$word" ;;
    --files) lists=1 has_pattern=1 ;;
    -F | --fixed-strings) syntax=-F ;;
    --hidden) hidden=1 ;;
    --no-ignore) everything=1 ;;
    -uu*) hidden=1 everything=1 ;;
    -[SNs] | --smart-case | --no-heading | --color=* | --) ;;
    --files-with-matches | --line-number | --ignore-case | --count) flags="$flags $word" ;;
    -*[!nilwvcoqH]*) echo "rg: command not found" >&2 && exit 127 ;;
    -*) flags="$flags $word" ;;
    *)
        if [ -n "$has_pattern" ]; then set -- "$@" "$word" && paths=1; else pattern=$word; fi
        has_pattern=1
        ;;
    esac
    previous=
done
if [ -z "$lists" ] && { { [ $paths = 0 ] && [ -p /dev/stdin ]; } || { [ $# = 1 ] && [ -f "$1" ]; }; }; then
    exec grep $syntax $flags -e "$pattern" "$@"
fi
wanted() {
    while IFS= read -r file; do
        file=${file#./} verdict=
        case /$file in */.git/*) continue ;; */.[!.]*) [ -n "$hidden" ] || continue ;; esac
        for glob in $globs; do
            case $glob in
            !*) case /$file in */${glob#!} | */${glob#!}/*) continue 2 ;; esac ;;
            *) case /$file in */${glob#\*\*/}) verdict=yes ;; *) verdict=${verdict:-no} ;; esac ;;
            esac
        done
        if [ "$verdict" != no ] && [ -f "$file" ]; then printf '%s\n' "$file"; fi
    done
}
files=$({
    [ -z "$everything" ] && git -c core.quotepath=off ls-files -co --exclude-standard -- "$@" 2>/dev/null ||
        find "${@:-.}" -type f
} | wanted)
[ -n "$files" ] || exit 1
if [ -n "$lists" ]; then exec printf '%s\n' "$files"; fi
printf '%s\n' "$files" | tr '\n' '\0' | xargs -0 grep -IH $syntax $flags -e "$pattern" || exit 1
