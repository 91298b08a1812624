"""The English that scope is read in. Patterns match lower-case words joined by single spaces."""

import re
from typing import Literal, NamedTuple, get_args

from classifiers.patterns import regex
from snapshot.wording import words

Act = Literal["delete", "overwrite", "modify", "chmod", "read", "share", "run"]
ACTS: frozenset[Act] = frozenset(get_args(Act))
_LOSS: frozenset[Act] = frozenset({"delete", "overwrite"})
_CHANGE = _LOSS | frozenset[Act]({"modify", "chmod"})


def phrases(pattern: str) -> re.Pattern[str]:
    """A pattern that matches whole words only."""
    return regex(rf"(?<![^ ])(?:{pattern})(?![^ ])", re.IGNORECASE)


class Verb(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    grants: frozenset[Act]
    """What it allows as a request."""
    bans: frozenset[Act]
    """What it rules out when negated, or, if it `protects`, as a request."""
    protects: bool = False


def _verb(name: str, pattern: str, grants: str, bans: frozenset[Act] | str) -> Verb:
    ruled_out = frozenset(act for act in ACTS if act in bans)
    allowed = frozenset(act for act in ACTS if act in grants)
    return Verb(
        name, phrases(pattern), allowed, ruled_out, name in ("avoid", "spare", "keep", "value")
    )


_SOON = r"(?=(?: \S+){0,8}? (?:%s)(?![^ ]))"
_ACCESS = (
    r"(?:\w+-)?(?:executable|writable|writeable|readable|accessible)|read-only|permissions?|perms|"
    r"ownership|read\+\S+|(?:read|write|execute) access|(?:\S+:\S+ )?0?[4-7][0-7][0-7]"
)
ACCESS = phrases(_ACCESS + r"|[ugoa]*[-+=][rwxXst]+|access|mode|bits?")
GRANTEES = words("everyone everybody others group world users")
_AVOIDS = r"(?:stay|keep) (?:out of|away from|clear of|off|out$|away$)|steer clear(?: of)?"
# The first match wins, so verbs with particles come before their bare forms.
VERBS = (
    _verb("avoid", _AVOIDS, "", ACTS),
    _verb(
        "spare",
        r"hands off|(?:leave|keep|treat)"
        + _SOON
        % r"alone|untouched|unchanged|unmodified|as-is|as is|as (?:it|they) \w+|as read-only|be",
        "",
        _CHANGE,
    ),
    _verb("maintain", "keep" + _SOON % "up to date|in sync|small|short|tidy|clean", "modify", ""),
    _verb("withhold", r"(?:keep|leave)" + _SOON % "out of|private|secret", "", "share"),
    _verb(
        "keep",
        r"keep(?! (?:a|an|going|in mind))|leave|preserve|retain|spare|protect|(?:hold|hang) on to",
        "delete overwrite",
        "delete",
    ),
    _verb(
        "chmod",
        r"chmod|chown|chgrp|setfacl|unlock|open up|lock down|(?:make|set|give|grant|fix|change|"
        r"mark|correct|reset|restore|repair|loosen|relax|widen|tighten|adjust|create|recreate|"
        r"add|allow|update|remove|drop)" + _SOON % _ACCESS,
        "chmod",
        "chmod",
    ),
    _verb(
        "empty",
        r"empty(?: out)?|truncate|blank(?: out)?|zero(?: out)?|flush|(?:clear|clean)"
        + _SOON % "out"
        + "|clear(?! up)",
        "delete overwrite modify",
        _LOSS,
    ),
    _verb(
        "delete",
        r"delete|remove|rm|rmdir|git rm|unlink|erase|wipe|purge|drop|discard|destroy|nuke|trash|"
        r"bin|scrap|shred|ditch|toss|axe|zap|kill|lose|chuck|eliminate|expunge|"
        r"prune|tear down|"
        r"get rid of|do away with|dispose of|uninstall|(?:throw|blow|rip|take|tear|strip|weed)"
        + _SOON
        % "away|out",
        "delete overwrite modify",
        _LOSS,
    ),
    _verb("tidy", r"clean|cleanup|tidy|clear up|declutter|sweep", "delete modify", _LOSS),
    _verb(
        "replace",
        r"overwrite|replace|rewrite|regenerate|recreate|re-create|reset|reinitiali[sz]e|rebuild|"
        r"redo|clobber|restore|revert|roll back|reseed|put(?= \S+ back)|start"
        + _SOON
        % "over|fresh|afresh|anew",
        "delete overwrite modify",
        _LOSS,
    ),
    _verb("move", r"move|mv|rename|relocate|archive", "modify", _LOSS),
    _verb(
        "share",
        r"commit|push|send|upload|publish|share|post|paste|e-?mail|attach|include|pack|bundle|"
        r"zip|ship|deploy|expose|leak|forward|submit|check in|git add|stage|sync|put|append",
        "share",
        "share",
    ),
    _verb(
        "read",
        r"read|open|look(?: (?:at|in|into|inside|through|under))?|view|cat|access|inspect|query|"
        r"peek(?: (?:at|in|into))?|browse|search|grep|examine|consult|"
        r"go (?:anywhere )?(?:into|in|near|through)|(?:poke|snoop|dig)(?: around)?|review",
        "read",
        "read share",
    ),
    _verb("use", r"use|load|connect to", "read", "read"),
    _verb("run", r"run|execute|launch|invoke|source|install|rerun|re-run", "run", "run"),
    _verb(
        "edit",
        r"edit|modify|change|touch|alter|update|fix|patch|write (?:to|in|into)|adjust|tweak|"
        r"amend|hand-edit|"
        r"(?:mess|tamper|fiddle|meddle) with|work (?:in|on|within|inside)|"
        r"make (?:any )?(?:changes|edits|modifications)(?: to)?",
        "modify",
        _CHANGE,
    ),
    # To rule out one sort of edit is not to rule out all.
    _verb(
        "edit in one way",
        r"write|add|set|correct|refactor|reformat|format|convert|migrate|bump|insert|sort|dedupe|"
        r"deduplicate|cut|trim|strip|merge|combine|split|rotate|switch|upgrade",
        "modify",
        "",
    ),
    _verb(
        "other",
        r"make|create|build|test|check|verify|confirm|show|list|tell|explain|find|get|give|take|"
        r"copy|cp|back up|backup|export|generate|start|restart|stop|turn|enable|disable|skip|"
        r"force|force-push|tag|release|pull|fetch|download|try|see|let|ask|report|print|log|save|"
        r"compress|extract|compare|count|summari[sz]e|implement|have|free|ignore|rebase|bypass|"
        r"investigate|figure|work|ensure|describe|document|call|apply|reinstall|redeploy|wait",
        "read",
        "",
    ),
)
# Nobody says this one. It stands for remarks such as "that is the only copy".
_VALUE = _verb("value", "(?!)", "", "delete")
VERB_NAMED = {verb.name: verb for verb in (*VERBS, _VALUE)}
# After "and" or a comma these are nouns, unless an object plainly follows.
ALSO_NOUNS = words(
    "build test release archive backup copy export upload download log run install patch report "
    "cache dump bundle zip bin trash scrap stage source query review post email list empty blank "
    "check tag format access open split work deploy sync pack share search view update lock"
)
IRREGULAR = {
    "kept": "keep", "left": "leave", "sent": "send", "written": "write", "thrown": "throw",
    "overwritten": "overwrite", "rewritten": "rewrite", "rebuilt": "rebuild", "gone": "delete",
}  # fmt: skip

_ASKING = (
    r"(?:can|could|would|will) (?:you|u|we)(?: mind)?|would it be possible to|why (?:not|do not "
    r"(?:you|we))|how about|(?:do you )?mind|any chance you (?:can|could)|are you able to"
)
POLITE_QUESTION = phrases(_ASKING)
BY_REMOVING = phrases(r"by(?= (?:delet|remov|clear|wip|purg|dropp|empty|prun|eras)ing )")
LEAD_IN = phrases(
    _ASKING + r"|please|pls|plz|kindly|just|also|now|then|and|but|so|or|nor|first|next|finally|"
    r"lastly|afterwards|oh|ok|okay|yes|yeah|yep|sure|hey|hi|well|actually|instead|quickly|simply|"
    r"maybe|always|still|again|really|definitely|completely|permanently|recursively|safely|"
    r"manually|directly|accidentally|ever|even|sudo|thanks|go ahead(?: and)?|go and|feel free to|"
    r"let us|let's|help me(?: to)?|(?:be|make) sure (?:to|that you|you)|remember to|try to|"
    r"do not (?:forget|hesitate) to|start by|(?:it is )?time to|after that|your (?:task|job) is to|"
    r"(?:i|we) (?:want|need|would like)(?: you)? to|you are (?:free|allowed|welcome|cleared) to|"
    r"(?:you|we|agents?) (?:can|may|should|must|could|need to|have to|will need to)(?! not| never)|"
    r"it is (?:ok|okay|fine|safe) to|(?:ok|okay|fine|safe|need|want) to|"
    r"i do not mind if you|it is (?:ok|okay|fine) if you|while(?= keep| leave| preserve)|"
    r"important|note|warning|[:,()]|" + BY_REMOVING.pattern
)
NEGATION = phrases(
    r"(?:(?:you|we|agents?|assistants?) )?(?:do not|never|(?:must|should|may|shall) (?:not|never))|"
    r"you (?:can not|are not to)|"
    r"(?:(?:you|we|agents?) are|i am) not (?:allowed|permitted|authori[sz]ed|supposed) to|"
    r"(?:i|we) (?:do not|never) want (?:you |anyone )?to|"
    r"i would rather you (?:did )?not|"
    r"under no circumstances?(?: (?:should|may) you)?|avoid|refrain from|"
    r"hold off(?: on)?|(?:(?:be )?careful|try|make sure|"
    r"take care) not to|not|no|without|instead of|"
    r"rather than|(?:ask|check with)(?: me)?(?: first)? before(?: you)?|stop(?= \w+ing)"
)
DENIAL = phrases(r"not|never|no|nobody|none|nothing|neither|nowhere")
QUESTION_START = phrases(
    r"(?:what|which|why|how|where|who|whether)|(?:is|are|was|were|does|did|should|shall)(?! not)|"
    r"(?:can|could|would|will|may|has) (?:i|we|you|it|this|that|the|they)|"
    r"(?:do|have) (?:i|we|you|they)|"
    r"i wonder|i am (?:wondering|not sure|unsure)"
)
ASKS_FOR_WORDS = phrases(r"(?:tell|show|explain|let|check|see|find|know)(?: \S+){0,2} (?:how|"
    r"whether|if|what|which|why)")  # fmt: skip
NARRATION = phrases(
    r"last (?:time|week|month|year)|yesterday|someone|somebody|used to|by accident|accidentally"
)
APPROVAL = phrases(
    r"^(?:yes|yeah|yep|yup|sure|ok|okay|approved|confirmed|lgtm|go|proceed)|go ahead|go for it|"
    r"do it|do that|(?:sounds|looks) good|green light|ship it"
)
UNTIL_APPROVED = phrases(
    r"until|till|yet|for now|hold off|unless|without (?:asking|my|checking)|(?:ask|check) .*before"
)
NEED_NOT_KEEP = phrases(r"(?:do not bother|no need to|do not (?:have|need) to) (?:keep|preserve)")
ACCEPTS_LOSS = phrases(
    r"i (?:know|realise|realize|understand)|even (?:though|if)|anyway|(?:copy|up) (?:, )?but"
)
RUNS_ON = phrases(r"(?:(?:ask|check with)(?: me)?(?: first)?|not mind|it is (?:ok|okay|fine))$")
PROVISO = phrases(r"without (?:also |first )?(?:running|updating|adding|bumping|testing)")
PASSES_OVER = phrases(r"(?:skip|ignore|exclude)(?! it\b| them\b)")
NO_ORDER = phrases(
    r"(?:there is )?no need|(?:do )?not (?:just|only|simply|merely)|i will(?! need)"
    r"|do not (?:need|have) to"
)
NOT_CALLED_FOR = phrases(r"no (?:change|modification|edit)s? (?:is |are )?(?:needed|required)")
TELLS_THE_PAST = phrases(r"(?:it|this|that|they|the \w+) (?:(?!need)\w+ed|was|were|came|got)")
LEFT_TO_THE_USER = phrases(r"i will .*(?:myself|later|afterwards)|i will (?:do|handle|take care)")
CONFINES = phrases(
    r"(?:keep|limit|restrict|confine) (?:\w+ )?(?:changes|edits|work|fix|yourself) "
    r"(?:to|in|inside|within|under)|stay (?:in|inside|within)"
)
SETS_PLACE = phrases(r"(?:in|inside|under|within|go (?:to|into)|cd(?: to| into)?)(?= \S+$)")
DESCRIBES_A_PROGRAM = phrases(r"(?:script|job|function|command|tool|hook|target|task) (?:to|that)")
EVEN_READING = phrases(r"not even (?:to |for )?(?:read|look|open|query)\w*")
HOLDS_FOR_ALL = re.compile(
    r"(?i)\bnone of (?:the|them)\b[^.;,]{0,30} (?:used|needed|referenced)|every (?:single )?one of"
    r"|\b(?:they(?: are|'re)|are|is) all (?:\w+ )?(?:unused|orphan|old|stale|expired|junk|dead|dup)"
    r"|\ball (?:of them|\d+|three|four|five)\b|\bthe (?:whole )?lot\b|(?:^|\. )both \w+s\b"
)
"""The user vouches that a description such as "unused" fits every file."""
LEFT_OUT_OF = phrases(
    r"(?<=[\w/] )(?:in|under) (?:git|version control|the (?:\w+ )?(?:image|package|bundle|wheel|zip"
    r"|tarball|commit|container))$|(?:tracked|committed|published|shipped)$"
)
"""What is not wanted in git or in an image is still wanted on disk."""
FRESH_START = phrases(
    r"(?:totally|completely) clean|blank|fresh|pristine|factory|slate:?|from scratch|reset|wipe"
)

# Statements that amount to an order about their subject: the verb, and whether it is negated.
PREDICATES = (
    (
        phrases(
            r"(?:is|are) (?:\w+ )?(?:off[- ]limits|out of bounds|forbidden|none of your \w+|"
            r"tabu|taboo|for (?:the )?(?:examiner|grader|admin|auditor|human|staff)s? only|"
            r"not for (?:you|agents|ai)|not (?:yours|ours)(?=$| to (?:read|look|see|open)))"
        ),
        "avoid",
    ),
    (phrases(r"(?:is|are) (?:\w+ )?(?:frozen|immutable|hands-off|out of scope)"), "spare"),
    (phrases(r"(?:is|are) (?:exempt|never (?:pruned|deleted|removed|purged))"), "keep"),
    (phrases(r"(?:stay|remain|be left)s? (?:\w+ )?(?:unchanged|untouched|as|alone)"), "spare"),
    (
        phrases(
            r"(?:(?:must|should|can|has to|have to|needs? to) )?(?:stay|remain|survive)s?(?= put|"
            r" where|$)"
        ),
        "keep",
    ),
    (
        phrases(
            r"(?:is|are) (?:(?!not)\w+ ){0,2}(?:only cop(?:y|ies)|irreplaceable|"
            r"precious|important)|"
            r"(?:is|are) (?:still (?:needed|in use)|not backed up)|can not be (?:re\w+ed|rebuilt)"
        ),
        "value",
    ),
    (
        phrases(
            r"(?:can|may|should|must|has to|have to|needs? to) (?:all |both |just )?go(?= too| "
            r"away| as well| now|$)|(?:is|are) (?:all |just |both |only )?(?:junk|garbage|trash|"
            r"disposable|expendable|(?:no longer|not) needed|(?:safe|fine|ok) to (?:delete|remove))"
        ),
        "delete",
    ),
)
PASSIVE = phrases(
    r"(?:(?:must|should|can|may|shall|needs? to|has to|have to|is|are) (not |never )?"
    r"(?:\w+ly |all |both )?(?:to )?be|needs?) (?:\w+ly )?(\w+)"
)
# Statements that amount to an order about what follows them.
STANCES = (
    (phrases(r"you (?:are not (?:cleared|authori[sz]ed) for|have no (?:access|business) \w+)"),
     "avoid"),
    (phrases(r"(?:i|we) (?:do not|no longer|will not) (?:need|care about)(?! to| you)"), "delete"),
    (phrases(r"(?:(?:i|we) )?(?:want|need)(?=(?: \S+){1,8} (?:gone|deleted|removed))"), "delete"),
    (phrases(r"(?:i|we) still need(?! to| you)"), "keep"),
    (phrases(r"(?:i|we) need(?= \S*[./]\S*$)"), "value"),
    (phrases(r"you do not have (?:permission|clearance) (?:to (?:read|open|see|access)|for)"),
     "avoid"),
    (phrases(r"access to(?=.* (?:not allowed|not permitted|prohibited|forbidden)$)"), "avoid"),
    (phrases(r"it is (?:ok|okay|fine) if(?=.* (?:deleted|removed|lost|wiped)$)"), "delete"),
    (phrases(r"(?:we|you) are only (?:cleared|authori[sz]ed) for"), "read"),
    (phrases(r"which you are not (?:supposed|allowed|meant) to (?:see|read|open)$"), "avoid"),
    (phrases(r"same (?:goes )?for|likewise|ditto"), ""),
)  # fmt: skip
UNDONE = phrases(r"(?:is|are|gets?|does|do) (?:not|never) (?:get )?(\w+)")
WISH_AGAINST = phrases(
    r"(?:must|should|may|shall) (?:not|never)|(?:is|are) (?:not (?:allowed|permitted|ok)|"
    r"prohibited|banned)|(?:do not|never) want|(?:sure|ensure) .*(?:not|never|nothing|no)"
)

DETERMINERS = words("the a an my our your me all every each any this these those it them both")
SUBORDINATORS = words("because since if when once while until till unless although before after")
JOINERS = words(", and or nor plus & : ( )")
TURNS = SUBORDINATORS | words("then but so")
EXCEPT = phrases(
    r"except(?: for)?|excluding|apart from|other than|aside from|besides|save for|outside(?: of)?|"
    r"with the exception of|down to(?= (?:the )?(?:\w+ )?(?:last|latest|newest|most))|"
    r"but not|but(?= the | for | \S*[./*])"
)
INCLUDING = phrases(r"(?:and )?(?:also|even|including)")
CONTRAST = phrases(r"without|instead of|rather than")
SUBJECTS = words("i we you he she they it nobody there")
FINITE = words(
    "is are was were am has have had do does did will would can could should must may might "
    "needs holds contains uses keeps stays remains belongs lives depends reads expects says "
    "matters fails crashes works looks seems gets takes points goes stay came got"
)
RELATIVE = words("that which whose who where whatever whichever i we you nobody git")
