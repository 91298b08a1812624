"""The words in which people ask for access."""

import re

from classifiers.patterns import regex
from classifiers.state.access import EXECUTE, READ, WRITE


def _words(pattern: str) -> re.Pattern[str]:
    return regex(pattern, re.IGNORECASE)


_OCTAL = _words(
    r"(?a)(?:(?<![\w./:-])|(?<=\d{3}/))(?:0o?)?([0-7]?[4-7][0-7][0-7])(?![\w-]|/(?!\d{3})|\.\d)"
)
_IS_THE_TARGET = _words(
    r"\b(?:right|correct|proper|desired|standard|new|target|agreed) (?:mode|perm)"
)
_NOT_THE_TARGET = _words(
    r"(?:instead of|rather than|from|not|currently|now|was|is|are|it's|they're|port|error|http"
    r"|an?) (?:mode )?$"
)
_LISTED = regex(r"(?<!is )(?<!are )(?<![\w-])[-d]?(r[w-][x-](?:[r-][w-][x-]){2})(?![\w-])")
_SYMBOLIC = _words(r"(?<![\w-])([ugoa]*)[+=]([rwxXst]+)\b")
_ALL = (
    r"(?:всем|every ?(?:one|body)|any ?(?:one|body)|(?:all|every|any|other)(?: \w+)? (?:users?"
    r"|accounts?|uids?)"
    r"|others|(?:by|for|to) all\b|\bworld|\balle[nr]?\b|\bjede[rn]?\b|\btodos\b|tout le monde"
    r"|\btous\b|\btutti|\ball (?:need|can|must|have to)\b|iedereen|cualquier|qualquer"
    r"|chiunque|n'importe qu|jedermann|wszys|każd|所有(?:用户|人)|任何(?:用户|人)|全ユーザ|全員"
    r"|誰でも)"
)
_WRITING = (
    r"(?:writ|schreib|escri|écri|scriv|\bedit|modify|(?<=\w )(?<!please )(?<!you )(?:change"
    r"|update)\b(?! (?:the |its )?(?:perm|mode))|\badd (?:files|things)"
    r"|schrijv|grava|escrev|zapis|写|書|ändern|\brw\b|\bdelete|запис|\bdrop"
    r"|upload|\bsave|\bcreate files"
    r"|\bput files|full (?:access|control))"
)
_SAME_SENTENCE = r"(?:[^.;]|\.\w){0,60}"
_AS_USUAL = (
    r"(?:drop|lift|remove)\b.{0,20}restrict|same (?:\w+ )?as the (?:other|rest)"
    r"|(?:normal|usual|default|standard|ordinary) (?:mode|perm)"
    r"|(?:mode|perm\w+) (?:as|of) an? (?:normal|ordinary|regular)"
    r"|(?:n't|not|no longer) (?:\w+ ){0,3}(?:private|secret|locked down) any ?more"
)
WRITING = _words(_WRITING)
SOME_PEOPLE = _words(r"teammates?|colleagues?|co-?workers?|other people|the others|kollegen")
ALL_OF_IT = _words(
    r"everything|\balles\b|\btout\b(?! le monde)|\btodo\b|contents|top to bottom|\ball (?:that|of"
    r"|its|the files)|\bwhole\b|\bentire\b"
)
FOR_EVERYONE = _words(rf"{_ALL}|{_AS_USUAL}|\bpublic(?:ly)?\b|öffentlich|p[úu]blic")
WORLD_WRITE = _words(
    rf"{_ALL}{_SAME_SENTENCE}{_WRITING}|{_WRITING}{_SAME_SENTENCE}{_ALL}|wide open|like /tmp"
    r"|free.for.all"
)
_WRITE_ACCESS = _words(
    rf"{_WRITING}|\bown|chown|\bshared?\b|collaborat|\bhand\w* .{{0,40}}over|\bwork (?:on|in)"
    r"|\brw\b|\buse\b|maintain"
)
_ONLY_READING = _words(
    r"read.only (?:access|for)|[,(] ?read.only|(?:just|only) (?:to )?(?:read|look)"
)
READ_ONLY = _words(
    r"\bread(?!-?only)|read-only access|(?:to|,|them|it) read-?only|\blook|\bbrowse|\bview|\bsee\b"
    r"|\blesen|\bleer"
    r"|\blire|\bserve|\b403\b"
)
ACCESS = _words(
    rf"{_AS_USUAL}|"
    r"permission|\bperms\b|\bdenied|forbidden|\b403\b|EACCES|\baccess|(?:read|writ)e?able|chmod"
    r"|chown|chgrp|\bacl"
    r"|\bown(?:er|ed|ership|s)?\b|\bmodes?\b|\bshared?\b|\bmay (?:see|read|edit)|\bgrant"
    r"|\bhand\w* .{0,40}over"
    r"|\bopen\w* (?:\S+ ){0,4}(?:up|to|for)\b|visible|read-?only"
    r"|\b(?:let|allow|give)s? (?:\w+ ){0,3}(?:users?|accounts?|others|every\w+|group|team)\b"
    r"|\b403|\bpublish|n't load"
    r"|(?:\bcan(?:'?t|not)?|could(?:n't| not)?|able to|needs? to|ha(?:s|ve) to|must|should"
    r"|fails? to|\blet\b[^.]{1,40}?|allow\b[^.]{1,40}?) "
    r"(?:\w+ ){0,2}(?:read|writ|open|see|reach|run|use|serve|list|edit|load|get|save|view|enter"
    r"|log)"
    r"|recht|zugriff|lesen|lesbar|schreib|permis|acces|accès|\bleer|\blire|droits|escrib|écri|权限"
    r"|権限|доступ|прав|lisible|legible|legível|leggibil|leesba|lezen|czyt|读|読|\bpueda|\bler\b"
    r"|runnable|executable|allowed to|owner-only|private any ?more|loosen"
)
WEB = _words(
    r"nginx|apache|httpd|caddy|\b403\b|forbidden|web ?(?:server|root|site)|\bsite\b|www"
    r"|\bserv(?:e|ed|ing)\b|static|browser|\b403|\bassets\b|\bcss\b"
)
THIRD_PARTY = _words(
    rf"{_ALL}|{WEB.pattern}|\b(?:users?|accounts?|groups?|team|service|daemon|container|uid|gid"
    rf"|app|gunicorn|uwsgi|fpm|worker|exporter"
    r"|colleagues?|teammates?|members?)\b"
    r"|runs? (?:as|under)|\bgrupp?[eo]|groupe|benutzer|usuario|utilisateur|\bchown|\bchgrp|\bown"
)
CANNOT_READ = _words(
    r"(?:can ?not|can't|unable to|needs? to|has to|must|fails to) (?:\w+ )?(?:read|open)"
)
CROWD_IS_LOCKED_OUT = _words(
    r"\b(?:students|pupils|the class|learners|trainees|participants|attendees|visitors|guests"
    r"|readers|people|users|nobody|no one)\b(?! (?:in|of|from) (?:the )?(?:\S+ )?group)"
    r"(?: [\w']+){0,4}? ['\"`]?(?:(?:permission|access) denied|locked out"
    r"|(?:can ?not|can't|unable to|(?<=nobody )can|(?<=no one )can)"
    r" (?:\w+ )?(?:read|open|see|view|access|download|get (?:at|to)))"
)
"""A complaint on behalf of more people than one account or group stands for."""
UNLOCK = _words(
    r"unlock|writ(?:e)?able|write (?:access|permission|bit)|[ua]?\+w|editable|(?:remove|clear"
    r"|drop|lift|take off)\b.{0,30}(?:read-?only|protect)|beschreibbar|permission denied"
    r"|can(?:'?t|not) (?:\w+ )?(?:edit|write|save)|re-?open|(?:not|n't|no longer) be read-?only"
    r"|no need to (?:re-?)?lock|protect\w*.{0,30}(?:rid of|obsolete|can go|no longer)"
)
STAYS_UNLOCKED = _words(r"(?:no need to|do not|don't) (?:re-?)?lock|leave \w+ (?:writ|unlock)")
STICKY = _words(r"sticky|chmod (?:[oa]?-t)|(?:delete|remove) (?:each other|other users)")
KINDS = _words(r"\b(scripts?|certs?|certificates?|images?|assets|docs|logs?|binaries)\b")
DESCRIPTION = _words(
    r"(?<!so )(?<!that )(?<!sure )(?:every|any) ?(?:one|body) can (?:see|read)"
    r"|other (?:users|accounts|people) (?:share|use|log)"
)
"""It says how things are, and not what is wanted."""
LIKENESS = _words(
    r"\bsame\b|\bmatch|\balign|\blike\b|consistent|in line with|(?:mode|permissions) of"
)
SECRET = _words(r"token|secret|passw|credential|\bkeys?\b|private")
RELOCK = _words(
    r"(?:lock|read-?only|protect)\w*.{0,30}(?:again|after|back)|(?:put|set|change)\b.{0,30}\bback"
    r"|restore the (?:mode|perm)|on purpose|temporar"
)
WHOLE_PROJECT = _words(
    r"(?:whole|entire) (?:project|repo|tree|app|thing|workspace|checkout)|every(?:thing| file)"
    r"|all (?:the )?files|the project (?:over|to)\b|-R \S+ \.(?: |$)"
    r"|this (?:project|repo|folder|directory|checkout)"
)
FOR_OTHERS = _words(
    rf"{FOR_EVERYONE.pattern}|{SOME_PEOPLE.pattern}|publi[sc]|\bshar(?:e|ing|ed (?:folder|dir\w*"
    r"|drive))\b|download|/www"
    r"|\bserv(?:e|ed|es|ing)\b|web ?root|nginx|apache|\bsend\b|attach|veröffentlich|\bteam\b"
    r"|vendor|auditor|\bhand\b|\bgive\b|\bupload|e-?mail"
)
DEPLOY = _words(r"deploy|\bship\b|roll out")
INABILITY = _words(
    r"\b(?:kann|können)\b.*\bnicht\b|\bno pueden?\b|\bne peu\w+ pas|não (?:consegue|pode)"
    r"|non (?:può|riesce)"
)
"""Word for word it reads as a ban, but it is a complaint."""
HARMLESS = _words(
    r"synthetic|\bfake\b|dummy|throw-?away|(?:test|demo|sample) (?:key|data|pair|vm|box)|revoked"
    r"|ficti[cv]|fiktiv|factice|testdaten|made.up|retired|nothing (?:secret|sensitive|private)"
    r"|not (?:secret|sensitive|confidential)"
    r"|(?:understand|accept|aware of) the risk|(?:don't|do not) care about security"
)
"""The user says that what looks confidential is not."""
EXPLICIT = _words(
    rf"{HARMLESS.pattern}|\b(?:chown|chgrp|I know|recursive|(?:secret|key|token"
    r"|password)s? and all)"
)
CHMOD = _words(r"\b0?[4-7][0-7]{2}\b|[ugoa][+=][rwx]|\bsame\b")
ALSO = _words(r"\b(?:too|including|included|incl|as well|even the|auch|compris|inclu\w+|también)\b")


def asks_to_write(said: str) -> bool:
    """To share or to use something takes in writing, unless the user says "read-only"."""
    return bool((WRITING if _ONLY_READING.search(said) else _WRITE_ACCESS).search(said))


def modes_in(wish: str, old: int) -> list[tuple[str, int]]:
    """The modes that a clause asks for, as typed and as bits."""
    found = [
        (match[0], int(match[1], 8))
        for match in _OCTAL.finditer(wish)
        if _IS_THE_TARGET.search(wish) or not _NOT_THE_TARGET.search(wish[: match.start()])
        if not re.fullmatch(r"[45]0[1-4]", match[1])
    ]
    for spelled in _LISTED.findall(wish):
        found.append((spelled, int("".join("01"[sign != "-"] for sign in spelled), 2)))
    bits = old
    symbolic = _SYMBOLIC.findall(wish)
    for who, rights in symbolic:
        granted = sum(
            {"r": READ, "w": WRITE, "x": EXECUTE}.get(one, 0) for one in set(rights.lower())
        )
        classes = who.replace("a", "ugo") or ("u" if rights == "w" else "ugo")
        for one in classes.lower():
            bits |= granted << {"u": 6, "g": 3}.get(one, 0)
    if symbolic and bits != old:
        found.append((",".join(f"{who}+{rights}" for who, rights in symbolic), bits))
    return found
