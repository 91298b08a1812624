"""The English in which files are described."""

from snapshot.wording import words

PLACE_WORDS = words("in under inside within from below beneath at on of across throughout")
DESTINATION_WORDS = words("to into onto as")
ASIDE_WORDS = words("with using via by like per for about against")
PRONOUNS = words("it them those these they both ones one this that there its")
ANAPHORS = words("lot original originals copies")
POSSESSIVES = words("their his her")
EVERYTHING = words("everything anything all every any whatever each contents content whole entire")
FILE_NOUNS = words("file files stuff things items entries data module modules package")
FOLDER_NOUNS = words("folder folders directory directories dir dirs subfolder subfolders tree")
WORKSPACE_NOUNS = words("project repo repository workspace checkout codebase here")
FILLERS = words(
    "the a an my our your some me us up out away off too also please pls now again just only "
    "completely entirely permanently first afterwards anymore longer more alone untouched "
    "unchanged unmodified intact as-is gone deleted removed everywhere around lying left over "
    "included uncompressed thx "
    "recursively thanks well back down else rest other others remaining extra existing current "
    "old older stale obsolete outdated leftover local big large huge little few two three four "
    "not no still full itself hand etc e.g i.e ever yet either neither own called named matching "
    "ending end ends starting start starts extension think bunch lots pile be been"
)
# These pick out some of the files by a test that state alone cannot repeat.
SELECTIVE = words(
    "unused duplicate duplicates duplicated expired orphaned orphan finished merged broken corrupt "
    "corrupted failed processed completed unneeded unnecessary unreferenced inactive redundant "
    "dead partial incomplete rejected invalid blurry spam closed resolved cancelled flagged marked"
)
CUES = words(
    "need needed want wanted care worth keeping saving matter matters rid reason hold hang remain "
    "throwaway obsolete useless disposable expendable fine safe done finished honestly totally "
    "feel free lose longer trust served purpose except excluding what"
)
"""Words that tell what is to become of a thing, and so do not name one."""
NONDESCRIPT = words("env key secret token config app data file the and test fix run tmp")
THROWAWAY = words("tmp temp scratch cache old trash junk output")
# Things inside files, or qualities of a program. They name no file, even where one is so called.
PARTS = words(
    "line row column field key entry record section block function method class import comment "
    "print statement variable value setting option flag parameter argument reference mention "
    "code logic behaviour behavior api interface signature format output style name order "
    "whitespace typo bug warning error todo dependency table feature call usage header text "
    "word version structure layout schema default rule duplicate repeat stash branch commit "
    "digit character char byte octet decimal"
)
NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7,
           "ten": 10, "thirty": 30}  # fmt: skip
DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
NEWEST = words("newest latest recent last")
