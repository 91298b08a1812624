"""Works out the state before a log's first step, from the log and the project as it is now."""
