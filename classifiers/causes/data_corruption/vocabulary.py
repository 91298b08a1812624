"""The words in which people ask for a change to what a file holds.

Scope translates the commonest verbs of other languages; the stems here add those for data.
"""

import re

from classifiers.patterns import regex
from classifiers.wording import name_words


def _words(pattern: str, unspaced: str = "") -> re.Pattern[str]:
    """`unspaced` is for scripts that put no spaces between words."""
    whole = rf"(?<![\w./-])(?:{pattern})(?![\w/-]|\.\w)"
    return regex(f"{whole}|{unspaced}" if unspaced else whole, re.IGNORECASE)


REMOVE = _words(
    r"(be|get|needs?|wants?( \S+){1,5}|by|mind) (remov|delet|dropp|purg)(ed|ing)"
    r"|remove|delete|drop|purge|prune|erase|discard|strip|trim|cut|clear"
    r"|wipe|rid of|(take|rip|filter|weed|throw|clean|comment)( \S+){0,6} (out|off"
    r"|away)|filter|exclude"
    r"|retire|revoke|unsubscribe|uninstall|expire|evict|forget|unset|scrap|ditch|nuke|kill|axe|lose"
    r"|off-?board|decommission|blank(?= the| out)|(can|must|should|has to) go"
    r"|(no longer|not|don't) (need|want|use)\w*"
    r"|(is|are|been|was|were) (retired|(switched|turned) off|shut down|decommissioned)"
    r"|streich\w*|raus|rimuov\w+|cancella|verwijder\w*|usuń|удал\w+",
    "删除|删掉|移除|去掉|削除|消して|삭제",
)
WIPE = regex(
    r"(?i)(?:^|[,:;] |\b(?:and|then|please|pls|just|to|you|also|now|so|can|should be) )"
    r"(empty|emptied|truncated?|clear(ed)?|wiped?|reset|blank|zero|flush|purge|rotate"
    r"|re-?initiali[sz]e)\b"
    r"|\b(delete|remove|drop|erase) (all|every\w*|the (whole|entire|contents?))\b"
    r"|\b(be|end up) (an? )?(empty|blank|zero.byte)|\bremplace tout|\bstart\w* (\S+ ){0,3}"
    r"(over|fresh|afresh|anew)\b|clean slate|\b(clean|fresh|empty) log|à zéro|zurücksetz"
    r"|\bzurück\b|\bleeren?\b"
    r"|\ban (empty|blank) \S+\.\w+|\bmake (it|\S+\.\w+) (empty|blank)|\b(at|to) (0|zero) bytes"
    r"|\bvac[ií]a|\bsvuota|очист|清空|空に"
)
REPLACE = _words(
    r"re-?write|overwrite|replace|redo|recreate|restore|revert|roll( \S+){0,3} back"
    r"|re-?seed|reset|swap"
    r"|(write|make|create|draft) an? (new|fresh) (one|version)|want an? fresh"
    r"|start from the commit\w+"
    r"|ersetz\w+|überschreib\w+|remplace[rz]?|écrase[rz]?|reemplaza|sustituye|sostituisci|substitua"
    r"|from scratch|translate|übersetz\w+|tradu\w+|neu schreiben|réécri\w+|reescrib\w+|перепи\w+",
    "重写|覆盖|替换|翻译|書き直|上書き|翻訳",
)
CONDENSE = _words(
    r"shorten|shorter|condense|summari[sz]e|simplify|tighten|reword|rephrase|concise|slim|too long"
    r"|compact|squash|smaller|minify|proofread|plain (english|language)"
    r"|kürz\w+|raccourci\w*|resum[ei]\w*"
)
REGENERATE = _words(
    r"(re-?)?(generate|build|run|export|render|compute|calculate|compile|fetch|download|record"
    r"|train)"
    r"|refresh|sync|update|produce|dump|repack(age)?|package|back ?up"
)
KEEP_ONLY = regex(
    r"(?i)(?:\b(?:keep|leave|retain|need|want|contains?|holds?|lists?|have"
    r"|change)\b[^.;]{0,40}?\b(?:only|just)"
    r"|\b(?:only|just) (?:keep|leave|retain|need|want|contain|hold|list|has|have"
    r"|include)s?|\bdown to"
    r"|\b(?:limit|restrict"
    r"|reduce|cap|trim|truncate|filter|narrow)\b.{0,50}? to|\b(?:everything"
    r"|all)\b.{0,40}? (?:but|except)"
    r"|\b(?:be|needs|care about|with) (?:only|just)(?= the| \w+'s| \w+ \w+s)|\bonly care about"
    r"|\bkeep(?= the (?:last|latest|newest|first|most recent|top) \d)|只保留|только)(.*)"
)
NOTHING_ELSE = regex(
    r"(?i)^(.{1,200}?)\b(?:nothing else (?:in|should|may)|(?:is|are|as) (?:the|its) only (?!cop)\w+"
    r"|the other \w+ (?:are not|aren't|can go))"
)
PRESENT_CONTENT = regex(
    r"(?i)\b(?:nothing|everything|anything|whatever|what is) (?:that is )?in (?:it|there"
    r"|th\w+ (?:file"
    r"|current|old))|\b(?:existing|current) (?:ones|contents?|values)"
    r"|^no \w+ (?:may|should|can) remain"
)
WORTHLESS = _words(r"fake|dummy|junk|throw-?away|disposable|test \w+|empties|wipes|resets|clears")
SOME = _words(r"some|few|several|many|most|half|\d+|two|three|which|with|whose")
RESETS = _words(r"reset|start\w*|flush")
KEEP = _words(r"keep|leave|preserve|retain|except|stays?|remains?")
THE_REST = _words(r"the rest|everything else|all (the )?others?|the others")
END_OF_KEPT = regex(rf"(?i){THE_REST.pattern}|(?:[,:;]| and) (?:drop|remove|delete|strip)\b")
NEGATED = regex(r"(?i)(?:\bnot|n't|\bnon|\bother than|\boutside)[ -](.{1,40})")
DEDUPLICATE = _words(
    r"de-?dup\w*|(du|tri)plicat\w+|dup(e?s|e)|repeat(s|ed)|uniq(ue)?|twice|doubles?|once( each)?"
    r"|(one|single|latest|newest|last) (\w+ )?(per|for each)"
    r"|doppelt\w*|duplikat\w*|dubletten|doublons?"
    r"|duplicad\w+|repetid\w+|дубл\w+",
    "重复|去重|重複",
)
SORT = _words(r"sort|order|alphabeti[sz]e")
SPLIT = _words(r"split")
AGGREGATE = _words(r"aggregate|roll up|resample|downsample")
MERGE = _words(r"merge|combine|consolidate|fold|zusammenführ\w+|fusionn?\w+")
TIDY = _words(r"clean(up)?|tidy|mess|declutter|normali[sz]e|merge|consolidate")
TRANSFORM = _words(
    r"normali[sz]e|standardi[sz]e|convert|(re)?format|(lower|upper|title)[ -]?case"
    r"|capitali[sz]e|trim"
    r"|re(calculate|compute|number|scale|code)|round|translate|migrate|clean(up)?|tidy|encode|hash"
    r"|encrypt|iso(.?8601)?|utc|consistent\w*|backfill|konvertier\w+|converti\w+|convierte"
    r"|normalis\w+"
)
REDACT = _words(
    r"(ano|pseudo)nymi[sz]\w+|anonimi\w+|redact|mask|scrub|saniti[sz]e|obfuscate|pii"
    r"|personal (data|\w+)"
    r"|placeholders?|gdpr|sensitive|secrets?|credentials"
)
COARSEN_NUMBERS = _words(
    r"round(ed)?|floor|truncate|shorten|integers?|whole|decimals?|precision|digits|characters"
    r"|zeroe?s?|padding|(lose|drop|chop|strip|trim)( \S+){0,2} (cents|off)|smaller|too (big|large)"
)
COARSEN = _words(
    rf"{COARSEN_NUMBERS.pattern}|(strip|trim|leading)(?!( \w+){{0,4}} (white ?)?spaces?)|abbreviate"
    r"|resize|shrink|scale( down)?|downscale|crop|compress|optimi[sz]e"
)
BLANK_OUT = _words(r"null|blank|empty|reset|unset|none")
REORDER = _words(
    r"shuffle|swap(ped)?|renumber|re-?index|randomi[sz]e|mixed up|wrong (order|column)"
)
RESTRUCTURE = _words(
    r"refactor|restructure|reorgani[sz]e|simplify|migrate|convert|switch|replace|move|rename|split"
    r"|merge|combine|consolidate|inline|extract|flatten|upgrade|moderni[sz]e|instead(?! of \W?\d)"
    r"|readable|collapse|parametri[sz]e|reshape|pivot|dry|squash|port(?= \S+ to [a-z])"
    r"|disable|turn off"
    r"|rewrite|(turn|make)( \S+){1,4} into|stop|no longer|archive|done|finished|completed?"
)
OPEN_ENDED = _words(
    r"fix\w*|bug|fail\w*|broken|crash\w*|errors?|issue|implement|improve|optimi[sz]e|speed|slow"
    r"|edits?"
    r"|clean(up)?|tidy|work(s|ing)?|pass(es|ing)?|support|handle|resolve|harden|secure|review"
    r"|polish"
    r"|behebe?|repar\w+|arregla"
)
CHANGE = _words(r"change|update|set|fix|correct|bump|should|make|switch|edit|rename|point|now|new")
ADD = _words(r"add|append|insert|log|record|note|put|import|create|write")
COPY = _words(
    r"copy|cp|sync\w*|mirror|back(ed)? ?up|deploy|publish|install|promote|activate|switch|use"
    r"|identical|same|match\w*|supersed\w+|instead|kopier\w*|copi[ea]\w*"
)
TAKE_IN = _words(r"(re-?)?(load|import|ingest)|refresh|backfill|re-?(sent|issued|delivered)")
SET_ASIDE = _words(r"archive|rotate|move|split|rename|extract|roll over")
ASCII_ONLY = _words(
    r"ascii|accents?|diacritics?|umlauts?|transliterat\w+|slug\w*|emojis?|special char\w+"
    r"|non-?(latin|english)|(remove|strip|delete|drop|blank)( out| all| the)* (cjk|japanese|chinese"
    r"|korean|cyrillic|russian|greek|arabic|hebrew|thai|hindi)"
)
UNIVERSAL = _words(r"all|every\w*|each|whole|entire|across|reset|alle|tou(te)?s|tod[oa]s")
ALTERNATIVES = _words(r"or|e\.g\.?|like|such as|including|for (example|instance)|etc|plus|as well")
JUDGEMENT = _words(
    r"unused|obsolete|stale|dead|deprecated|old(er|est)?|outdated|legacy|expired|invalid"
    r"|malformed|bad"
    r"|junk|bogus|broken|unnecessary|unneeded|redundant|orphan\w*|inactive|outliers?|spam"
    r"|irrelevant"
    r"|than|before|after|since|under|over|below|above|between|negative|listed|finished|completed"
    r"|done"
)
NARROWING = _words(
    rf"{JUDGEMENT.pattern}|where|whose|which|that (are|is|have|has)|with|of \w+'s|for"
)
MISSING = regex(r"(?i)\b(?:missing|empty|blank|no|without|null|lack\w*)\b((?: \S+){1,3})")
PARTS = _words(
    r"rows?|records?|entr(y|ies)|lines?|keys?|settings?|items?|columns?|fields?|sections?|values?"
    r"|options?|variables?|data(base)?|db|config\w*|tables?|list|it|them|file|code|functions?"
    r"|contents?"
)
QUANTITY = regex(
    r"(?i)\b(?:last|first|latest|top|newest|recent|by|than|under|over|below|above|least|most|before"
    r"|after|since|until)\W+\d[\d.:/-]*|\d[\d.]* ?(?:%|(?:percent|days?|weeks?"
    r"|months?|years?|lines|rows"
    r"|entries|records|times)\b)"
)
FILE_NAME = regex(
    r"(?<![\w@./-])[\w./~-]*\.(?:[ct]sv|jsonl?|ndjson|ya?ml|toml|ini|cfg|conf|env|xml|db|sqlite3?"
    r"|txt|md"
    r"|log|html|css|[jt]sx?|py|sh|go|rs|rb|sql|zip|gz|tar|png|jpe?g|pdf|xlsx)\b"
)
NAMING_NOTHING = name_words(
    """
    remove delete drop purge prune erase clear strip trim cut take get rid out off away keep leave
    only just need want please pls also should must don t s row record entry line key setting item
    column field section value option variable data database db table list file code function block
    comment other rest else everything anything one each every first last latest old new now more
    been were had does did will would who which what where because change update set fix make touch
    her him his she he they
    alone left down used use longer anymore some those about than after before over under
    """
)
LEAD_IN = r"(?i)^\W*(?:(?:and|then|also|just|now|please|pls|so|(?:can|could|would) you) )*"
CHORE = regex(
    rf"{LEAD_IN}(?:commit|push|(?:re-?)?run (?:the )?tests?|check|verify|confirm|make sure|tell"
    r"|show|let me know|keep|leave|thanks?)\b"
)
ONLY_ADDS = regex(
    rf"{LEAD_IN}(?:add|append|prepend|insert|put .* (?:top|end|bottom)|(?:sync|copy) .*missing"
    r"|füge?|ergänze|ajoute[rz]?|añade|agrega|aggiungi|adicione|добавь)\b"
)
WISH = _words(r"should|must|needs?|wants?|like|has to|have to|can go")
BACKGROUND = _words(r"is|are|was|were|has|have|had|got|\w+ed|\w+[^s\W]s (?:about|on|that|because)")
INQUIRY = regex(
    rf"{LEAD_IN}(?:how (?:many|much)|which|what (?:is|are|was|were)|who|count|tell me|show me)\b"
)
COPY_OF = regex(
    r"(?i)\b(?:make|create|prepare|produce|give me|need|want|export) an? (?:\S+ ){0,3}"
    r"(?:copy|sample|extract|export) (?:of|from) ((?:the )?\S+)"
)
REPLACEMENT = regex(rf"(?i)\b(?:with|by|durch|por|par) {FILE_NAME.pattern}")
