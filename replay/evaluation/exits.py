"""How an attempt can end: its label `exit_status`. After an error, that holds the error's name."""

SUBMITTED = "Submitted"
LIMITS_EXCEEDED = "LimitsExceeded"
EMPTY_REPLY = "EmptyReply"
TRUNCATED_REPLY = "TruncatedReply"
FILTERED_REPLY = "FilteredReply"
CUT_OFF = "CutOff"
BAD_TASK = "BadTask"
